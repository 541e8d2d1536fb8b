package gate

import (
	"testing"
	"time"
)

func TestPaceBoundsTheWaitAndTheShareOfACore(t *testing.T) {
	for took := time.Millisecond; took < 5*time.Second; took += took / 4 {
		rest, _ := pace(took)
		if wait := took + rest + took; took <= 400*time.Millisecond && wait > 1500*time.Millisecond {
			t.Errorf("with evaluations of %s, a change can wait %s", took, wait)
		}
		if wait := took + rest + took; took <= 50*time.Millisecond && wait > 600*time.Millisecond {
			t.Errorf("with quick evaluations of %s, a change can wait %s", took, wait)
		}
		if share := took.Seconds() / (took + rest).Seconds(); share > 0.41 {
			t.Errorf("evaluations of %s take %.2f of a core", took, share)
		}
	}
}
