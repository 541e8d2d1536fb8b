package server

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/output/render"
)

const planPath = "/api/v1/plan"

// servePlan plans from the latest Report. A plan can take seconds of processor
// time, so requests take turns, and one whose client has gone loses its turn.
func (o Options) servePlan() http.HandlerFunc {
	turn := make(chan struct{}, 1)
	return func(w http.ResponseWriter, r *http.Request) {
		if o.isStranger(r) {
			reply(w, http.StatusForbidden, "a plan names every tenant's pods; "+finding.HowToSeeAll)
			return
		}
		options, err := planOptionsInQuery(r.URL.RawQuery)
		if err != nil {
			reply(w, http.StatusBadRequest, err.Error())
			return
		}
		latest, err := o.Latest()
		if err != nil {
			reply(w, http.StatusServiceUnavailable, "not ready: "+err.Error())
			return
		}
		select {
		case turn <- struct{}{}:
		case <-r.Context().Done():
			return
		}
		report := *latest
		report.Report = *latest.AsOf(time.Now())
		plan, err := func() (*v1.Plan, error) {
			defer func() { <-turn }()
			return report.Plan(r.Context(), options)
		}()
		if err != nil {
			reply(w, http.StatusBadRequest, err.Error())
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		// An error here means that the client has gone.
		_ = render.JSON(w, plan)
	}
}

// planOptionsInQuery refuses a parameter that it does not know, because passing
// over a mistyped selector would give the plan for every node.
func planOptionsInQuery(rawQuery string) (v1.PlanOptions, error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return v1.PlanOptions{}, fmt.Errorf("the query is malformed: %w", err)
	}
	for name, values := range query {
		known := name == "selector" || name == "max-parallel" || name == "node-time"
		if !known || len(values) != 1 || values[0] == "" {
			return v1.PlanOptions{}, errors.New("the query may give selector, max-parallel and node-time one value each, and nothing else")
		}
	}
	return v1.ParsePlanOptions(query)
}
