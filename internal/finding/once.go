package finding

import (
	"sync"
	"weak"
)

// OncePerReport returns a function that calls derive only when it is given
// another Report than the last time. It is safe for concurrent use, and its
// callers share the result, so they must not change it.
func OncePerReport[T any](derive func(*Report) T) func(*Report) T {
	var mu sync.Mutex
	// A Report refers to the whole evaluation, which must not outlive the next one.
	var last weak.Pointer[Report]
	var derived T
	return func(report *Report) T {
		mu.Lock()
		defer mu.Unlock()
		if last.Value() != report {
			derived = derive(report)
			last = weak.Make(report)
		}
		return derived
	}
}
