package guard

import (
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/fixture"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
	"github.com/holdpoint/holdpoint/internal/systems"
)

func TestASystemThatIsDegradedOrSilentSparesNoMember(t *testing.T) {
	behind, blind := cluster.Answer{AboveZero: []string{"the value is 3"}}, cluster.Answer{Doubt: "Prometheus did not answer"}
	for _, tc := range []struct {
		name     string
		answers  cluster.Answers
		severity v1.Severity
		waivers  []v1.Waiver
		refusal  string
	}{
		{name: "well", answers: cluster.Answers{"lag": {}}},
		{name: "behind", answers: cluster.Answers{"lag": behind}, refusal: "its system is degraded: a query is above zero: A replica lags"},
		{name: "a warning", answers: cluster.Answers{"lag": behind}, severity: v1.Warning},
		{name: "waived", answers: cluster.Answers{"lag": behind}, waivers: []v1.Waiver{{Reason: finding.SystemDegraded}}},
		{name: "waived for the gate only", answers: cluster.Answers{"lag": behind}, waivers: []v1.Waiver{{Reason: finding.SystemDegraded, GateOnly: true}}, refusal: "degraded"},
		{name: "Prometheus is down", answers: cluster.Answers{"lag": blind}, refusal: "Prometheus did not answer"},
		{name: "Prometheus is down, and that is waived", answers: cluster.Answers{"lag": blind}, waivers: []v1.Waiver{{Reason: finding.NotJudged}}},
		{name: "not asked yet", answers: cluster.Answers{}, refusal: "has not been asked"},
		{name: "no Prometheus", refusal: "no Prometheus to ask"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := newRig(t, "minority", "abc")
			r.policy.Grouping.Queries = []systems.Query{{PromQL: "lag", Why: "A replica lags."}}
			r.policy.Reasons = map[v1.Reason]engine.ReasonPolicy{finding.SystemDegraded: {Severity: tc.severity}}
			r.waivers, r.answers = tc.waivers, tc.answers
			r.evaluate()
			r.agreesWithTheNode("x-0", tc.refusal)
			r.down("x-0")
			r.allows("x-0")
		})
	}
}

// agreesWithTheNode expects one answer of the guard and of the pod's node. An empty refusal is a yes.
func (r *rig) agreesWithTheNode(pod, refusal string) {
	r.t.Helper()
	answer, err := r.cache.Report.ForNode(r.Pod(pod).Spec.NodeName)
	if err != nil || (answer.Verdict == v1.Safe) != (refusal == "") {
		r.t.Errorf("the node's answer is %s: %s, %v", answer.Verdict, answer.Summary, err)
	}
	dryRun := func(_ *admissionv1.AdmissionRequest, o *metav1.DeleteOptions) { o.DryRun = []string{metav1.DryRunAll} }
	if refusal == "" {
		r.allows(pod, dryRun)
	} else {
		r.refuses(pod, refusal, dryRun)
	}
}

func TestAScaleDownIsWaitedFor(t *testing.T) {
	r := newRig(t, "minority", "abcde")
	*r.sets[0].Spec.Replicas = 3
	fixture.Terminate(r.Pod("x-4"), r.now, time.Minute)
	r.Remove(r.Pod("x-3"))
	r.evaluate()
	r.agreesWithTheNode("x-0", "pod x-4 is terminating")
	r.Remove(r.Pod("x-4"))
	r.evaluate()
	r.agreesWithTheNode("x-0", "")
}

func TestPeersAreNotWaitedForIfTheirAbsenceIsOnlyAWarning(t *testing.T) {
	r := newRig(t, "minority", "abc")
	r.down("x-1")
	r.evaluate()
	r.agreesWithTheNode("x-0", "pod x-1 is not Ready")
	r.policy.Reasons = map[v1.Reason]engine.ReasonPolicy{finding.ReplicaUnavailable: {Severity: v1.Warning}}
	r.evaluate()
	r.agreesWithTheNode("x-0", "")
}
