package main

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/holdpoint/holdpoint/test/lab"
)

// refusal is a T that keeps the reason why a run was ended.
type refusal struct {
	lab.T
	reason string
}

func (r *refusal) Fatalf(format string, args ...any) {
	r.reason = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestTheSuiteStartsOnlyWithConsent(t *testing.T) {
	kubeconfig := lab.WriteFile(t, "kubeconfig", `{current-context: spare,
contexts: [{name: spare, context: {cluster: spare}}], clusters: [{name: spare, cluster: {server: "https://spare.invalid"}}]}`)
	t.Setenv("KUBECONFIG", kubeconfig)
	for want, o := range map[string]options{
		"never used":           {image: "holdpoint:1", consent: "spare"},
		"REPOSITORY:TAG":       {kubeconfig: kubeconfig, image: "registry:5000/holdpoint", consent: "spare"},
		"DRAIN_NODES_OF=spare": {kubeconfig: kubeconfig, image: "holdpoint:1"},
		"to consent":           {kubeconfig: kubeconfig, image: "holdpoint:1", consent: "yes"},
		"":                     {kubeconfig: kubeconfig, image: "registry:5000/holdpoint:1", consent: "spare"},
	} {
		r := &refusal{T: t}
		var run sync.WaitGroup
		run.Go(func() { newSuite(r, o) })
		run.Wait()
		if !strings.Contains(r.reason, want) || (r.reason == "") != (want == "") {
			t.Errorf("%+v is refused with %q, want %q", o, r.reason, want)
		}
	}
}
