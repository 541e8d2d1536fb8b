package finding

import (
	"cmp"
	"slices"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// Rules are what the user has said of findings. The zero value is the defaults.
type Rules struct {
	// Disabled names the checks that are switched off.
	Disabled []string
	// Severities overrule the reasons' own.
	Severities map[v1.Reason]v1.Severity
	// Waivers are those in force.
	Waivers []v1.Waiver
	// FormerNames lists the controllers that each workload joins. What is stored
	// under one of their names is meant for the workload.
	FormerNames map[v1.Workload][]v1.Workload
}

// Severity returns that of a reason. advisory makes a warning of one that
// usually blocks, unless the user has said otherwise.
func (r Rules) Severity(reason v1.Reason, advisory bool) v1.Severity {
	severity := SeverityOf(reason)
	if advisory && severity == v1.Blocker {
		severity = v1.Warning
	}
	return cmp.Or(r.Severities[reason], severity)
}

// WaiverOf returns the first waiver that covers a finding, under its workload's
// name or that of a controller which the workload joins. It is nil for none.
func (r Rules) WaiverOf(key v1.Key) *v1.Waiver {
	return r.firstWaiver(key, func(*v1.Waiver) bool { return true })
}

// ExcusesDrain reports whether a waiver lets a drain go ahead in spite of a
// finding. One that is for the gate alone does not.
func (r Rules) ExcusesDrain(key v1.Key) bool {
	return r.firstWaiver(key, func(w *v1.Waiver) bool { return !w.GateOnly }) != nil
}

// Binds reports whether a finding would hold a drain back.
func (r Rules) Binds(key v1.Key, advisory bool) bool {
	return !slices.Contains(r.Disabled, key.Check) && r.Severity(key.Reason, advisory) != v1.Warning && !r.ExcusesDrain(key)
}

func (r Rules) firstWaiver(key v1.Key, counts func(*v1.Waiver) bool) *v1.Waiver {
	for _, name := range append([]v1.Workload{key.Workload}, r.FormerNames[key.Workload]...) {
		key.Workload = name
		if i := slices.IndexFunc(r.Waivers, func(w v1.Waiver) bool { return w.Covers(key) && counts(&w) }); i >= 0 {
			return &r.Waivers[i]
		}
	}
	return nil
}
