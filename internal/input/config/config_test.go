package config_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/config"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/judge/group"
	"github.com/holdpoint/holdpoint/internal/systems"
)

func TestFormat1OpensHoweverItWasSaved(t *testing.T) {
	sample, err := os.ReadFile("testdata/v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var ingesters systems.Selector
	if err := ingesters.UnmarshalText([]byte("app=ingester,tier!=canary")); err != nil {
		t.Fatal(err)
	}
	want := &config.Config{
		Reasons: map[v1.Reason]engine.ReasonPolicy{
			finding.RolloutStuck: {Grace: new(20 * time.Minute)},
			finding.SingleZone:   {Grace: new(24 * time.Hour), Severity: v1.Blocker},
		},
		StreamingGrace: new(90 * time.Minute),
		Waivers: []v1.Waiver{{Namespace: "sandbox", Why: "Nothing there is worth an upgrade."}, {
			Namespace: "data", Workload: "cache", Check: "spread", Reason: finding.WorkloadSinglePointOfFailure,
			Why: "Rebuilt from the database in a minute.", Expires: time.Date(2027, time.January, 31, 0, 0, 0, 0, time.UTC),
		}},
		Grouping: group.Rules{
			Workloads:     []group.Configured{{Namespace: "metrics", Name: "ingesters", Selector: ingesters, Tolerates: new(cluster.Minority())}},
			QuorumSystems: []string{"patroni"},
		},
		ImageConfigs: []cluster.Ref{{Namespace: "cass-operator", Kind: cluster.KindConfigMap, Name: "my-release-manager-config"}},
	}
	text := string(sample)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, saved := range map[string]string{
		"as it is": text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "BOM": "\ufeff" + text, "UTF-16": utf16,
		"empty documents": "# Holdpoint\n---\n---\n" + text + "---\n",
	} {
		got, err := config.Parse("config.yaml", []byte(saved))
		if diff := cmp.Diff(want, got, cmp.Transformer("text", systems.Selector.String), cmp.AllowUnexported(cluster.Tolerance{})); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestRefusalsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"reasons: {}\nwavers: []":                                   `line 2: unknown key "wavers"`,
		"reasons:\n  RolloutStuk: {}":                               `line 2: "RolloutStuk" is not one of [`,
		"reasons:\n  RolloutStuck:\n    grace: 10":                  `line 3: "10" is not a duration`,
		"reasons:\n  RolloutStuck:\n    grace: -1m":                 `line 3: "-1m" is not a duration`,
		"reasons:\n  RolloutStuck:\n    severity: fatal":            `line 3: "fatal" is not one of [blocker warning]`,
		"reasons:\n  NotJudged:\n    severity: warning":             `line 3: "warning" is not one of`,
		"waivers:\n- namespace: a":                                  "line 2: a waiver needs a why",
		"waivers:\n- why: because":                                  "line 2: this waiver would match everything",
		"waivers:\n- why: because\n  check: drain\n  namespace:":    "line 4: expected a single value",
		"waivers:\n- why: because\n  namespace: prod-*":             `line 3: "prod-*" is not a valid namespace`,
		"waivers:\n- {why: x, namespace: a, expires: 01/02/2027}":   `line 2: "01/02/2027" is not a time`,
		"waivers:\n  namespace: a":                                  "line 2: expected a list",
		"workloads:\n- {namespace: a, name: b}":                     "line 2: a workload needs",
		"workloads:\n- {namespace: a, name: b, selector: 'app in'}": `line 2: "app in" is not a label selector`,
		"imageConfigs: [cass-operator]":                             `line 1: "cass-operator" is not NAMESPACE/NAME`,
		"apiVersion: holdpoint.io/v2":                               `line 1: "holdpoint.io/v2" is not one of`,
		"reasons: {}\nwaivers:\n- {why: x, namespace: a":            "line 3: invalid YAML",
		"waivers: []\nwaivers: []":                                  `line 2: key "waivers" is given twice`,
		"waivers: []\n---\nreasons: {}":                             "line 3: a second document",
		"reasons:\n\tRolloutStuck: {}":                              "line 2: ",
	} {
		if _, err := config.Parse("config.yaml", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), "config.yaml: "+want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestABadReloadKeepsTheLastGoodConfiguration(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Error(err)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		write("quorumSystems: [one]")
		file, err := config.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		reloaded := make(chan struct{})
		go file.Follow(ctx, time.Second, func() { reloaded <- struct{}{} })

		for _, step := range []struct {
			change  func()
			want    string
			trouble bool
		}{
			{func() { write("quorumSystems: [two]") }, "two", false},
			{func() { write("quorum: [three]") }, "two", true},
			{func() { write("quorumSystems: [two]") }, "two", false},
			{func() { _ = os.Remove(path) }, "two", true},
			{func() { write("quorumSystems: [four]") }, "four", false},
		} {
			step.change()
			<-reloaded
			if got := file.Config().Grouping.QuorumSystems[0]; got != step.want || (file.Trouble() != nil) != step.trouble {
				t.Errorf("got %s with trouble %v, want %s", got, file.Trouble(), step.want)
			}
		}
	})
}
