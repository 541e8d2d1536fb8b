package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/holdpoint/holdpoint/test/lab"
)

// TestAnOperatorInstalledLaterIsFound shortens the pause between two searches
// for an API group to a second, so that no search can fall outside what it observes.
func TestAnOperatorInstalledLaterIsFound(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{})
	c.Create(t, lab.Namespace("holdpoint"))
	installChart(t, c, "holdpoint", "{}")
	chartRole := c.ServiceAccount(t, "holdpoint", "holdpoint")
	withoutAPIServices := c.NewUser(t,
		lab.Rule(",apps,policy,storage.k8s.io,admissionregistration.k8s.io,coordination.k8s.io,rabbitmq.com", "*", "list,watch"))
	users := []lab.User{chartRole, withoutAPIServices}
	for _, user := range users {
		server := lab.Serve(t, "--kubeconfig", user.Kubeconfig, "--watch.stale-after=10s")
		awaitMetric(t, server, 1, "holdpoint_check_status", "check=health", "status=ok")
	}
	awaitWatch := func(user lab.User, resource string) {
		t.Helper()
		lab.Eventually(t, user.Name+" to watch "+resource, func() error {
			watches := func(r lab.Request) bool {
				return r.Verb == "watch" && r.Resource == resource && r.Code == http.StatusOK
			}
			if !slices.ContainsFunc(c.Requests(t, user), watches) {
				return errors.New("the audit log has no such request")
			}
			return nil
		})
	}

	t.Log("Under the chart's role, it only watches while it waits.")
	awaitWatch(chartRole, "apiservices")
	const manySearches = 4 * time.Second
	lab.Eventually(t, "the requests of the start to end", func() error {
		for _, request := range c.Requests(t, chartRole) {
			if request.Verb != "watch" && time.Since(request.Time) < manySearches {
				return fmt.Errorf("it has just asked %s", request)
			}
		}
		return nil
	})

	t.Log("Under either role, it reads the new resource and is never refused.")
	c.InstallCRD(t, lab.CRD{Group: "rabbitmq.com", Version: "v1beta1", Kind: "RabbitmqCluster"})
	for _, user := range users {
		awaitWatch(user, "rabbitmqclusters")
		for _, request := range c.Requests(t, user) {
			if request.Code == http.StatusForbidden {
				t.Errorf("%s was denied: %s", user.Name, request)
			}
		}
	}
}
