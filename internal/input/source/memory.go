package source

import "unique"

// GCPercent is the GOGC that suits a process which holds Snapshots. Its heap is
// nearly all long-lived records, so Go's default would double it for nothing.
const GCPercent = 35

// FilesGCPercent is the GOGC for reading files. The parsers make much garbage, and with
// less headroom the collector cannot keep up with them on one spare core.
const FilesGCPercent = 50

// shared returns a string that objects read at about the same time have in
// common. The pods of one controller come together in a list, and repeat its
// name, its UID and their labels.
func shared[T ~string](s T) T { return T(unique.Make(string(s)).Value()) }

// sharedLabels copies a node's labels, nearly all of which its pool has in common.
func sharedLabels(labels map[string]string) map[string]string {
	copied := make(map[string]string, len(labels))
	for key, value := range labels {
		copied[shared(key)] = shared(value)
	}
	return copied
}
