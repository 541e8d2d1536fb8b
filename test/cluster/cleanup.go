package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/holdpoint/holdpoint/test/lab"
)

// uninterrupted is a T whose context outlasts an interrupt.
type uninterrupted struct{ lab.T }

func (u uninterrupted) Context() context.Context { return context.WithoutCancel(u.T.Context()) }

// clusterWide are the kinds that deleting a namespace leaves behind.
const clusterWide = "namespaces,clusterroles,clusterrolebindings,validatingwebhookconfigurations"

// removeEverything takes every step whatever became of the one before.
func (s *suite) removeEverything(t lab.T) {
	t.Logf("=== Uninstalling leaves nothing behind")
	if t.Failed() {
		t.Logf("%s", lab.Run(t, s.command("kubectl", "--namespace", s.release, "logs", "--selector", "app.kubernetes.io/name=holdpoint", "--tail=30", "--prefix")))
	}
	var steps []lab.Command
	for _, node := range s.cordoned {
		steps = append(steps, s.command("kubectl", "uncordon", node))
	}
	steps = append(steps,
		s.helm("uninstall", s.release, "--ignore-not-found"),
		s.command("kubectl", "delete", "namespace", s.release, s.shop, "--ignore-not-found", "--wait=false"))
	for _, step := range steps {
		if result := lab.Run(t, step); result.Code != 0 {
			t.Errorf("%s: %s", step, result)
		}
	}
	lab.Eventually(t, "everything whose name begins with "+s.release+" to go", func() error {
		for name := range strings.Lines(s.kubectl(t, "get", clusterWide, "--output=name")) {
			if strings.Contains(name, s.release) {
				return fmt.Errorf("%s is left", strings.TrimSpace(name))
			}
		}
		return nil
	})
	t.Logf("--- Nothing is left")
}
