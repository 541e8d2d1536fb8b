package page

import (
	"strings"
	"testing"
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

func TestFilesWithoutATimeShowNone(t *testing.T) {
	report := newReport(func(r *finding.Report, f *v1.Finding) {
		r.EvaluatedAt, r.TimeSource, f.Since = time.Time{}, v1.TimeFromEvidence, time.Time{}
		r.Waivers = []v1.Waiver{{Namespace: "other", Why: "moving", By: "on-call", Expires: time.Date(2026, 5, 16, 5, 0, 0, 0, time.UTC)}}
	})
	text := visible(get(report, "/"))
	for _, want := range []string{"From files that hold no time", "Its age is not known", "by on-call, until 2026-05-16"} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q: %s", want, text)
		}
	}
	if strings.Contains(text, "0001-") {
		t.Errorf("the page shows the year 1: %s", text)
	}
}
