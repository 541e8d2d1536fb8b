package kubeclient

import (
	"context"
	"time"
)

// Pause waits between two attempts, and reports whether it lasted to the end.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
