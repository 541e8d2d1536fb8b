package cluster

// Availability says how far the records of a kind can be believed.
type Availability string

// Only under Synced does the lack of a record mean that there is no such object.
const (
	Synced Availability = "synced"
	// Unsynced kinds have not been listed yet.
	Unsynced Availability = "unsynced"
	// Stale kinds were listed, but the API server has since gone quiet.
	Stale     Availability = "stale"
	Forbidden Availability = "forbidden"
	// Unreadable kinds have a malformed object that belongs to no one workload.
	Unreadable Availability = "unreadable"
	// NotInstalled kinds have no CustomResourceDefinition.
	NotInstalled Availability = "not installed"
	// NotProvided kinds are missing from a dump, or out of a namespace's sight.
	NotProvided Availability = "not provided"
)

// Broken reports whether the kind should have been read and could not be.
func (a Availability) Broken() bool {
	return a == Unsynced || a == Stale || a == Forbidden || a == Unreadable
}

// KindCoverage is a kind's availability and, unless it is Synced, the cause.
type KindCoverage struct {
	Availability Availability
	Cause        string
}

// Coverage tells an empty kind from an unknown one.
type Coverage map[Kind]KindCoverage

// Of returns a kind's coverage. A kind that nobody read is NotProvided.
func (c Coverage) Of(kind Kind) KindCoverage {
	if coverage, ok := c[kind]; ok {
		return coverage
	}
	return KindCoverage{Availability: NotProvided}
}

// Has reports whether a kind's records are complete and current.
func (c Coverage) Has(kind Kind) bool { return c[kind].Availability == Synced }
