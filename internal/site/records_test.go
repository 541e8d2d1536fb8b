package site

import (
	"testing"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/config"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

func TestFilesAreJudgedByTheDefinitionsThatTheyWereReadFor(t *testing.T) {
	const waiver = "waivers: [{namespace: a, why: a test}]\n"
	for text, needsRestart := range map[string]bool{
		waiver:                         false,
		waiver + "imageConfigs: [a/b]": true,
		waiver + "systems: [{name: a, members: [{selector: app=a}]}]": true,
	} {
		reloaded, err := config.Parse("config.yaml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		files := &fileRecords{snapshot: &cluster.Snapshot{}}
		got, err := files.read(t.Context(), reloaded.Apply(engine.Policy{}))
		if err != nil || got.policy.Grouping.Systems != nil || got.policy.ImageConfigs != nil {
			t.Errorf("after %q the files are judged by %+v: %v", text, got.policy, err)
		}
		if len(got.policy.Waivers) != 1 || (got.notice != "") != needsRestart {
			t.Errorf("after %q the waivers are %v, and the notice is %q", text, got.policy.Waivers, got.notice)
		}
	}
}
