package cluster

import "time"

// OwnerStatus is what a custom resource that no definition reads says of itself, in
// the words that most operators use.
type OwnerStatus struct {
	Meta
	// Degraded and Failed have a line for each field that says so.
	Degraded, Failed []string
	// Yellow is the line of a health that only says that copies are missing, or "".
	Yellow string
	// Since is when the earliest of the bad conditions began, or zero.
	Since time.Time
}
