package lab

import "time"

// Patience is how long the lab waits for anything. Only a failing test waits
// that long, so it is set for a badly overloaded machine.
const Patience = 3 * time.Minute

// Eventually polls check until it returns nil. After [Patience] it fails with
// check's last error. what completes "waiting for ...".
func Eventually(t T, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for interval := 20 * time.Millisecond; ; interval = min(interval*3/2, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s after %s: %v", what, Patience, err)
		}
		pause(t, interval, what)
	}
}

// Consistently polls check for the whole period and fails on its first error.
func Consistently(t T, period time.Duration, what string, check func() error) {
	t.Helper()
	for end := time.Now().Add(period); ; pause(t, 100*time.Millisecond, what) {
		last := time.Now().After(end)
		must(t, check(), "expected %s for %s", what, period)
		if last {
			return
		}
	}
}

func pause(t T, d time.Duration, what string) {
	t.Helper()
	select {
	case <-time.After(d):
	case <-t.Context().Done():
		t.Fatalf("interrupted while waiting for %s", what)
	}
}
