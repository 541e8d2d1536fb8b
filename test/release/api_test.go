package release

import (
	"context"
	"net/http"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// This only has to compile. The fields are pinned by their JSON.
var (
	_ func(string, *http.Client) (*v1.Client, error)                      = v1.NewClient
	_ func(*v1.Client, context.Context) (*v1.Report, error)               = (*v1.Client).Report
	_ func(*v1.Client, context.Context, string) (*v1.Report, error)       = (*v1.Client).NodeReport
	_ func(*v1.Client, context.Context, v1.PlanOptions) (*v1.Plan, error) = (*v1.Client).Plan
	_ func(*v1.Report) bool                                               = (*v1.Report).Upgradeable
	_ func(*v1.Report, time.Time) *v1.Report                              = (*v1.Report).AsOf

	_ = [...]error{v1.ErrUnavailable, &v1.StatusError{URL: "", Code: http.StatusNotFound, Message: ""}}
	_ = [...]v1.Verdict{v1.Blocked, v1.Unknown, v1.Settling, v1.Safe}
	_ = v1.ReportList{Verdict: v1.Safe, Items: []v1.Report{{Cluster: v1.Cluster{Name: "", Version: ""}}}}
)
