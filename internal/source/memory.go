package source

import "unique"

// GCPercent is the GOGC that suits a process which holds Snapshots. Its heap is
// nearly all long-lived records, so Go's default would double it for nothing.
const GCPercent = 35

// shared returns a string that objects read at about the same time have in
// common. The pods of one controller come together in a list, and repeat its
// name, its UID and their labels.
func shared[T ~string](s T) T { return T(unique.Make(string(s)).Value()) }
