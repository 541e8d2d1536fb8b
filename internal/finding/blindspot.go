package finding

// BlindSpot is something that Holdpoint needs for a verdict and does not know,
// such as a journal that it cannot read. Unless it is waived, the verdict is
// at best unknown, for the cluster and for every node.
type BlindSpot struct {
	// Namespace is set when only that namespace is concerned. The blind spot
	// then counts only if the namespace is in the gate, and a waiver of the whole
	// namespace covers it. Any other takes a waiver of everything.
	Namespace string `json:"namespace,omitempty"`
	// Message says what is not known and how to mend that. It has no full stop.
	Message string `json:"message"`
	Waived  bool   `json:"waived,omitempty"`
}

// Counts reports whether the blind spot counts against the verdict.
func (b BlindSpot) Counts() bool { return !b.Waived }

// CoveredBy reports whether a waiver matches all that the blind spot could hide.
func (b BlindSpot) CoveredBy(w Waiver) bool {
	return w.Covers(Key{Workload: Workload{Namespace: b.Namespace}})
}
