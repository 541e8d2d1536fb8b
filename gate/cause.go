package gate

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// causeView is what a Report says of the latch's causes. Its keys are storable.
type causeView struct {
	report   *finding.Report
	findings map[v1.Key]*v1.Finding
	// unjudged is the workloads with a NotJudged that counts.
	unjudged map[v1.Workload]bool
	// masked gives the Report's own address of each workload that has a mask.
	masked map[v1.Workload]v1.Workload
}

func newCauseView(report *finding.Report) causeView {
	view := causeView{
		report:   report,
		findings: make(map[v1.Key]*v1.Finding, len(report.Findings)),
		unjudged: map[v1.Workload]bool{},
		masked:   make(map[v1.Workload]v1.Workload, len(report.Masks)),
	}
	for i := range report.Findings {
		f := &report.Findings[i]
		key := storable(f.Key)
		view.findings[key] = f
		if f.Reason == finding.NotJudged && f.Gating && f.State != v1.Waived {
			view.unjudged[key.Workload] = true
		}
	}
	for workload := range report.Masks {
		view.masked[storableWorkload(workload)] = workload
	}
	return view
}

// underPresentNames returns the causes with each controller that has since
// joined a workload replaced by that workload.
func underPresentNames(causes []v1.Key, report *finding.Report) []v1.Key {
	if len(causes) == 0 || len(report.FormerNames) == 0 {
		return causes
	}
	joined := map[v1.Workload]v1.Workload{}
	for workload, formerNames := range report.FormerNames {
		for _, former := range formerNames {
			joined[storableWorkload(former)] = storableWorkload(workload)
		}
	}
	renamed := slices.Clone(causes)
	for i, cause := range causes {
		if workload, ok := joined[cause.Workload]; ok {
			renamed[i].Workload = workload
		}
	}
	return renamed
}

func (v causeView) waived(cause v1.Key) bool {
	if f := v.findings[cause]; f != nil && f.State == v1.Waived {
		return true
	}
	return v.report.WaiverOf(cause) != nil
}

// blocks reports whether a cause is still there and counts, firing or not.
func (v causeView) blocks(cause v1.Key) bool {
	f := v.findings[cause]
	return f != nil && f.Verdict() != v1.Safe
}

// cannotJudge reports whether a cause may be absent or lowered only because its
// check, its workload or its namespace could not be read.
func (v causeView) cannotJudge(cause v1.Key) bool {
	if f := v.findings[cause]; f != nil && !f.Stale {
		return false
	}
	checkFailed := slices.ContainsFunc(v.report.Checks, func(c v1.CheckStatus) bool {
		return c.Name == cause.Check && c.Blind()
	})
	namespaceUnread := slices.ContainsFunc(v.report.BlindSpots, func(b v1.BlindSpot) bool {
		return b.Namespace == cause.Workload.Namespace && b.Counts()
	})
	return checkFailed || namespaceUnread || v.unjudged[cause.Workload]
}

// maskOf returns the circumstance that would hide a cause, if there is one.
// Nothing does once its check has been turned off.
func (v causeView) maskOf(cause v1.Key) (finding.Mask, bool) {
	workload, masked := v.masked[cause.Workload]
	disabled := slices.ContainsFunc(v.report.Checks, func(c v1.CheckStatus) bool {
		return c.Name == cause.Check && c.Status == v1.Disabled
	})
	if !masked || disabled {
		return finding.Mask{}, false
	}
	cause.Workload = workload
	return v.report.MaskOf(cause)
}

// storable returns a key that is small enough to store. The API server does not
// limit the name or the kind in an owner reference, and one that filled the
// ConfigMap would keep every other tenant's causes out of it.
func storable(key v1.Key) v1.Key {
	key.Workload = storableWorkload(key.Workload)
	return key
}

func storableWorkload(w v1.Workload) v1.Workload {
	return v1.Workload{
		Namespace: storableName(w.Namespace, validation.DNS1123LabelMaxLength),
		Kind:      storableName(w.Kind, validation.DNS1123LabelMaxLength),
		Name:      storableName(w.Name, validation.DNS1123SubdomainMaxLength),
	}
}

// storableName leaves an ordinary name alone. Any other becomes its beginning
// and a digest, which is an ordinary name in turn.
func storableName(name string, limit int) string {
	if len(name) <= limit && !strings.ContainsFunc(name, escapedInJSON) {
		return name
	}
	const kept = 40
	beginning := slices.DeleteFunc([]rune(name[:min(len(name), kept)]), escapedInJSON)
	return string(beginning) + "~" + digest(name)
}

// escapedInJSON is true of the characters that may take six bytes to store.
func escapedInJSON(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\<>&`, r) }

func digestOf(cause v1.Key) string {
	w := cause.Workload
	return digest(strings.Join([]string{cause.Check, string(cause.Reason), w.Namespace, w.Kind, w.Name}, "\x00"))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:8])
}
