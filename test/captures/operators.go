package captures

import (
	"time"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// OperatorCapture is a Capture of an operator that a definition describes in
// data. It is judged as of Taken: with the usual grace if it is Moving, and
// otherwise with none, which stands for "and it stayed so".
type OperatorCapture struct {
	Capture
	// Refused has the last letter of each of worker-a, worker-b and worker-c that may not be drained.
	Refused string
}

// Operators returns the captures of prometheus-operator 0.93.0, CloudNativePG
// 1.30.0, RabbitMQ's cluster operator 2.22.3, ECK 3.5.0, Zalando's operator 2.0.1,
// Crunchy PGO 6.0.3 and rollout-operator 0.38.1.
func Operators() []OperatorCapture {
	of := func(name string, minute, second int, verdict finding.Verdict, refused string, findings ...string) OperatorCapture {
		taken := time.Date(2026, 12, 25, 11, minute, second, 0, time.UTC)
		return OperatorCapture{Capture{Name: name, Taken: taken, Moving: verdict == finding.Settling, Verdict: verdict, Findings: findings}, refused}
	}
	return []OperatorCapture{
		of("promop-healthy", 9, 14, finding.Safe, ""),
		of("promop-rolling", 9, 24, finding.Settling, "c", "RolloutStuck blocker pending"),
		of("promop-reconcile-failed", 10, 33, finding.Safe, "", "ActionFailed warning firing"),
		of("promop-paused", 9, 50, finding.Safe, "", "NotReconciled warning firing"),
		of("cnpg-healthy", 12, 14, finding.Safe, ""),
		of("cnpg-single", 11, 47, finding.Blocked, "b", "DrainBlocked blocker firing"),
		of("cnpg-rolling", 12, 37, finding.Settling, "ab", "ActionStuck blocker pending"),
		// Only the cordoned node may be drained, as a replica on it is about to go.
		of("cnpg-cordoned", 23, 14, finding.Safe, "ac"),
		of("cnpg-cordoned-no-candidate", 21, 24, finding.Blocked, "abc", "DrainBlocked blocker firing"),
		of("cnpg-switchover-stuck", 22, 9, finding.Blocked, "abc", "ActionStuck blocker firing"),
		of("cnpg-status-unreachable", 12, 52, finding.Blocked, "abc", "ActionFailed blocker firing"),
		of("cnpg-waiting-for-user", 12, 57, finding.Safe, "", "ActionStuck blocker held"),
		of("cnpg-archiving-failing", 13, 33, finding.Safe, "", "SystemDegraded warning firing"),
		of("cnpg-hibernated", 13, 48, finding.Safe, ""),
		of("cnpg-operator-dead", 24, 7, finding.Blocked, "abc", "NotReconciled blocker firing"),
		of("rabbitmq-healthy", 18, 45, finding.Safe, ""),
		of("rabbitmq-rolling", 19, 8, finding.Settling, "bc", "RolloutStuck blocker pending", "SystemDegraded blocker pending"),
		of("rabbitmq-quorum-critical", 24, 29, finding.Blocked, "ac", "SystemDegraded blocker firing"),
		of("rabbitmq-prestop-hang", 25, 9, finding.Blocked, "abc", "SystemDegraded blocker firing", "TerminationStuck blocker firing"),
		of("rabbitmq-paused", 19, 9, finding.Safe, "", "NotReconciled warning firing"),
		of("rabbitmq-scaled-to-zero", 20, 2, finding.Safe, ""),
		of("eck-healthy", 18, 41, finding.Safe, ""),
		of("eck-single-yellow", 18, 38, finding.Safe, ""),
		of("eck-rolling", 19, 12, finding.Settling, "abc", "ActionStuck blocker pending", "SystemDegraded blocker pending"),
		of("eck-rolling-done", 19, 31, finding.Safe, ""),
		of("eck-yellow", 19, 13, finding.Blocked, "abc", "SystemDegraded blocker firing"),
		of("eck-unreachable", 19, 19, finding.Blocked, "abc", "ActionStuck blocker firing", "SystemDegraded blocker firing"),
		of("eck-upgrade-blocked", 20, 15, finding.Blocked, "abc", "ActionStuck blocker firing", "SystemDegraded blocker firing"),
		of("eck-downscale-stalled", 19, 47, finding.Blocked, "abc", "ActionFailed blocker firing"),
		of("eck-paused", 20, 3, finding.Safe, "", "NotReconciled warning firing"),
		// The warning about a replica is of the operator's own StatefulSet.
		of("eck-operator-dead", 24, 32, finding.Unknown, "abc", "NotJudged unknown firing", "NotReconciled warning firing", "ReplicaUnavailable warning firing"),
		of("eck-tiers-deadlock", 19, 3, finding.Blocked, "abc", "DrainBlocked blocker firing"),
		of("zalando-healthy", 29, 39, finding.Safe, ""),
		of("zalando-rolling", 29, 45, finding.Settling, "bc", "ActionStuck blocker pending"),
		of("zalando-update-failed", 40, 29, finding.Blocked, "abc", "ActionFailed blocker firing"),
		of("zalando-replicas-broken", 30, 16, finding.Blocked, "a", "ReplicaUnavailable blocker firing"),
		of("zalando-scaled-to-zero", 30, 0, finding.Safe, ""),
		of("pgo-healthy", 45, 24, finding.Safe, ""),
		of("pgo-rolling", 45, 36, finding.Settling, "ac", "RolloutStuck blocker pending"),
		of("pgo-silent-error", 45, 57, finding.Safe, "", "SpecNotApplied warning firing"),
		of("pgo-paused", 45, 47, finding.Safe, "", "NotReconciled warning firing"),
		of("pgo-shutdown", 46, 23, finding.Safe, ""),
		of("rollout-healthy", 29, 29, finding.Safe, ""),
		of("rollout-rolling", 30, 19, finding.Settling, "abc", "RolloutStuck blocker pending"),
		of("rollout-zone-down", 29, 41, finding.Blocked, "ac", "ReplicaUnavailable blocker firing"),
		of("rollout-paused", 31, 15, finding.Safe, "", "NotReconciled warning firing", "RolloutStuck blocker held"),
		of("rollout-operator-dead", 33, 1, finding.Blocked, "abc", "DrainBlocked blocker firing", "NotReconciled warning firing", "RolloutStuck blocker firing"),
	}
}
