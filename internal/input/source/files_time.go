package source

import (
	"bytes"
	"time"
)

// newestEvent returns the latest time in an object's JSON at which something
// had happened. Searching the text serves every kind, custom ones included,
// for a small part of the cost of decoding it again.
func newestEvent(object []byte) time.Time {
	var newest time.Time
	for rest := object; ; {
		start := bytes.Index(rest, []byte(`"20`))
		if start < 0 {
			return newest
		}
		before := rest[:start]
		rest = rest[start+1:]
		if !isPastEvent(keyAtEnd(before)) {
			continue
		}
		value, _, _ := bytes.Cut(rest, []byte(`"`))
		if t, err := time.Parse(time.RFC3339, string(value)); err == nil && t.After(newest) {
			newest = t.UTC()
		}
	}
}

// keyAtEnd returns key if the text ends in `"key":`. JSON within a string never
// does, as its quotes are escaped.
func keyAtEnd(text []byte) []byte {
	const space = " \t\r\n"
	text, colon := bytes.CutSuffix(bytes.TrimRight(text, space), []byte(":"))
	text, quote := bytes.CutSuffix(bytes.TrimRight(text, space), []byte(`"`))
	if !colon || !quote {
		return nil
	}
	return text[bytes.LastIndexByte(text, '"')+1:]
}

// isPastEvent leaves out deadlines such as deletionTimestamp, and the times in
// managedFields, which only some ways of saving an object keep.
func isPastEvent(key []byte) bool {
	switch string(key) {
	case "creationTimestamp", "lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime", "lastProbeTime",
		"startTime", "startedAt", "endTime", "finishedAt", "completionTime", "timeAdded", "renewTime":
		return true
	}
	return false
}
