package main

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/test/lab"
)

// suite is one run against one cluster.
type suite struct {
	options
	client kubernetes.Interface
	// release also names Holdpoint's namespace, and begins the name of everything
	// else that the run makes. shop is the namespace of the workloads.
	release, shop string

	// The exporter is reached through the API server's proxy, which works from anywhere.
	http     *http.Client
	url      string
	exporter *v1.Client

	// cordoned has the nodes that must be uncordoned again.
	cordoned []string
	// upgraded is when the last pod of the older chart had gone.
	upgraded time.Time
}

// newSuite checks the options and the consent. It contacts nothing.
func newSuite(t lab.T, o options) *suite {
	if o.kubeconfig == "" || o.image == "" {
		t.Fatalf("set TEST_KUBECONFIG and TEST_IMAGE; the default kubeconfig is never used")
	}
	o.previousImage = cmp.Or(o.previousImage, o.image)
	for _, image := range []string{o.image, o.previousImage} {
		if _, tag := splitImage(image); tag == "" {
			t.Fatalf("write the image %q as REPOSITORY:TAG", image)
		}
	}
	file, err := clientcmd.LoadFromFile(o.kubeconfig)
	must(t, err, "read TEST_KUBECONFIG")
	must(t, clientcmd.ResolveLocalPaths(file), "read TEST_KUBECONFIG")
	if o.consent == "" || o.consent != file.CurrentContext {
		t.Fatalf("the suite cordons and drains nodes of the cluster %[1]q; to consent, set DRAIN_NODES_OF=%[1]s", file.CurrentContext)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, o.consent, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	must(t, err, "read TEST_KUBECONFIG")
	config.QPS, config.Timeout = -1, lab.Patience

	s := &suite{options: o, release: "holdpoint-test-" + rand.String(5)}
	s.shop = s.release + "-shop"
	s.client, err = kubernetes.NewForConfig(config)
	must(t, err, "make a client")
	s.http, err = rest.HTTPClientFor(config)
	must(t, err, "make a client")
	s.url = fmt.Sprintf("%s/api/v1/namespaces/%s/services/%[2]s:web/proxy", strings.TrimSuffix(config.Host, "/"), s.release)
	s.exporter, err = v1.NewClient(s.url, s.http)
	must(t, err, "make a client")
	return s
}

// splitImage returns no tag for an image that has none. A registry's port is not one.
func splitImage(image string) (repository, tag string) {
	colon := strings.LastIndex(image, ":")
	if colon < 0 || strings.Contains(image[colon:], "/") || strings.Contains(image, "@") {
		return image, ""
	}
	return image[:colon], image[colon+1:]
}

func (s *suite) command(program string, args ...string) lab.Command {
	return lab.Command{Program: program, Args: slices.Concat([]string{"--kubeconfig", s.kubeconfig}, args)}
}

func (s *suite) kubectl(t lab.T, args ...string) string {
	return lab.Output(t, s.command("kubectl", args...))
}

func (s *suite) helm(args ...string) lab.Command {
	return s.command("helm", slices.Concat([]string{"--namespace", s.release}, args)...)
}

// awaitRollout waits until only pods of the Deployment's latest template are left.
func (s *suite) awaitRollout(t lab.T) {
	s.kubectl(t, "--namespace", s.release, "rollout", "status", "deployment/"+s.release)
	lab.Eventually(t, "Holdpoint's old pods to go", func() error {
		pods, err := s.pods(t, s.release)
		if err == nil && (len(pods) != replicas || slices.ContainsFunc(pods, isDown)) {
			return fmt.Errorf("there are %d pods, and not all are up", len(pods))
		}
		return err
	})
}
