package site

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
	"github.com/holdpoint/holdpoint/internal/input/probe"
)

// deprecatedAPIs reads the API server's own metric, if these credentials may. It is that
// of one server since its last start, so the lack of a series shows nothing.
func (s *Site) deprecatedAPIs(ctx context.Context) []cluster.APIUse {
	if slices.Contains(s.policy().Disabled, finding.CheckPlatform) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	client := s.Connection.Client
	if allowed, err := kubeclient.CanIGetPath(ctx, client, "/metrics"); err != nil || !allowed {
		return nil
	}
	page, err := client.CoreV1().RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").Stream(ctx)
	if err != nil {
		return nil
	}
	defer page.Close()
	samples, _ := probe.ReadSeries(page, []string{"apiserver_requested_deprecated_apis"})
	var uses []cluster.APIUse
	for _, sample := range samples {
		labels := sample.Metric
		api := strings.TrimSuffix(fmt.Sprintf("%s.%s.%s", labels["resource"], labels["version"], labels["group"]), ".")
		if labels["removed_release"] != "" && labels["subresource"] == "" {
			uses = append(uses, cluster.APIUse{API: api, RemovedIn: string(labels["removed_release"])})
		}
	}
	return uses
}
