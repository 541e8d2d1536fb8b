package captures

import (
	"time"

	v1 "github.com/holdpoint/holdpoint/api/v1"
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
	of := func(name string, minute, second int, verdict v1.Verdict, refused string, findings ...string) OperatorCapture {
		taken := time.Date(2026, 12, 25, 11, minute, second, 0, time.UTC)
		return OperatorCapture{Capture{Name: name, Taken: taken, Moving: verdict == v1.Settling, Verdict: verdict, Findings: findings}, refused}
	}
	return []OperatorCapture{
		of("promop-healthy", 9, 14, v1.Safe, ""),
		of("promop-rolling", 9, 24, v1.Settling, "c", "RolloutStuck blocker pending"),
		of("promop-reconcile-failed", 10, 33, v1.Safe, "", "ActionFailed warning firing"),
		of("promop-paused", 9, 50, v1.Safe, "", "NotReconciled warning firing"),
		of("cnpg-healthy", 12, 14, v1.Safe, ""),
		of("cnpg-single", 11, 47, v1.Blocked, "b", "DrainBlocked blocker firing"),
		of("cnpg-rolling", 12, 37, v1.Settling, "ab", "ActionStuck blocker pending"),
		// Only the cordoned node may be drained, as a replica on it is about to go.
		of("cnpg-cordoned", 23, 14, v1.Safe, "ac"),
		of("cnpg-cordoned-no-candidate", 21, 24, v1.Blocked, "abc", "DrainBlocked blocker firing"),
		of("cnpg-switchover-stuck", 22, 9, v1.Blocked, "abc", "ActionStuck blocker firing"),
		of("cnpg-status-unreachable", 12, 52, v1.Blocked, "abc", "ActionFailed blocker firing"),
		of("cnpg-waiting-for-user", 12, 57, v1.Safe, "", "ActionStuck blocker held"),
		of("cnpg-archiving-failing", 13, 33, v1.Safe, "", "SystemDegraded warning firing"),
		of("cnpg-hibernated", 13, 48, v1.Safe, ""),
		of("cnpg-operator-dead", 24, 7, v1.Blocked, "abc", "NotReconciled blocker firing"),
		of("rabbitmq-healthy", 18, 45, v1.Safe, ""),
		of("rabbitmq-rolling", 19, 8, v1.Settling, "bc", "RolloutStuck blocker pending", "SystemDegraded blocker pending"),
		of("rabbitmq-quorum-critical", 24, 29, v1.Blocked, "ac", "SystemDegraded blocker firing"),
		of("rabbitmq-prestop-hang", 25, 9, v1.Blocked, "abc", "SystemDegraded blocker firing", "TerminationStuck blocker firing"),
		of("rabbitmq-paused", 19, 9, v1.Safe, "", "NotReconciled warning firing"),
		of("rabbitmq-scaled-to-zero", 20, 2, v1.Safe, ""),
		of("eck-healthy", 18, 41, v1.Safe, ""),
		of("eck-single-yellow", 18, 38, v1.Safe, ""),
		of("eck-rolling", 19, 12, v1.Settling, "abc", "ActionStuck blocker pending", "SystemDegraded blocker pending"),
		of("eck-rolling-done", 19, 31, v1.Safe, ""),
		of("eck-yellow", 19, 13, v1.Blocked, "abc", "SystemDegraded blocker firing"),
		of("eck-unreachable", 19, 19, v1.Blocked, "abc", "ActionStuck blocker firing", "SystemDegraded blocker firing"),
		of("eck-upgrade-blocked", 20, 15, v1.Blocked, "abc", "ActionStuck blocker firing", "SystemDegraded blocker firing"),
		of("eck-downscale-stalled", 19, 47, v1.Blocked, "abc", "ActionFailed blocker firing"),
		of("eck-paused", 20, 3, v1.Safe, "", "NotReconciled warning firing"),
		// The warning about a replica is of the operator's own StatefulSet.
		of("eck-operator-dead", 24, 32, v1.Unknown, "abc", "NotJudged unknown firing", "NotReconciled warning firing", "ReplicaUnavailable warning firing"),
		of("eck-tiers-deadlock", 19, 3, v1.Blocked, "abc", "DrainBlocked blocker firing"),
		of("zalando-healthy", 29, 39, v1.Safe, ""),
		of("zalando-rolling", 29, 45, v1.Settling, "bc", "ActionStuck blocker pending"),
		of("zalando-update-failed", 40, 29, v1.Blocked, "abc", "ActionFailed blocker firing"),
		of("zalando-replicas-broken", 30, 16, v1.Blocked, "a", "ReplicaUnavailable blocker firing"),
		of("zalando-scaled-to-zero", 30, 0, v1.Safe, ""),
		of("pgo-healthy", 45, 24, v1.Safe, ""),
		of("pgo-rolling", 45, 36, v1.Settling, "ac", "RolloutStuck blocker pending"),
		of("pgo-silent-error", 45, 57, v1.Safe, "", "SpecNotApplied warning firing"),
		of("pgo-paused", 45, 47, v1.Safe, "", "NotReconciled warning firing"),
		of("pgo-shutdown", 46, 23, v1.Safe, ""),
		of("rollout-healthy", 29, 29, v1.Safe, ""),
		of("rollout-rolling", 30, 19, v1.Settling, "abc", "RolloutStuck blocker pending"),
		of("rollout-zone-down", 29, 41, v1.Blocked, "ac", "ReplicaUnavailable blocker firing"),
		of("rollout-paused", 31, 15, v1.Safe, "", "NotReconciled warning firing", "RolloutStuck blocker held"),
		of("rollout-operator-dead", 33, 1, v1.Blocked, "abc", "DrainBlocked blocker firing", "NotReconciled warning firing", "RolloutStuck blocker firing"),
	}
}
