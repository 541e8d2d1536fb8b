package upgrade

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// display is a Progress with a clock that only pass moves.
type display struct {
	*Progress
	output strings.Builder
	clock  time.Time
}

func newDisplay(width func() int) *display {
	d := &display{clock: time.Date(2026, time.May, 15, 10, 0, 0, 0, time.UTC)}
	d.Progress = NewProgress(&d.output, width, func() time.Time { return d.clock })
	return d
}

func (d *display) pass(duration time.Duration) {
	d.clock = d.clock.Add(duration)
	d.Tick()
}

// expect compares what was written since the last call.
func (d *display) expect(t *testing.T, want string) {
	t.Helper()
	if diff := cmp.Diff(want, d.output.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	d.output.Reset()
}

func TestWithoutATerminalOnlyAWaitThatLastsGetsLines(t *testing.T) {
	d := newDisplay(nil)
	d.planned(3, 3, 30*time.Minute)
	d.planned(3, 3, 29*time.Minute)
	d.waiting("a", "pod db-0, which is 90 behind")
	d.pass(worthTelling - time.Second)
	d.expect(t, "10:00:00 0 of 3 nodes done, about 30m left\n")

	d.pass(time.Second)
	d.waiting("a", "pod db-0, which is 8 behind")
	d.pass(remindAfter - time.Second)
	d.expect(t, "10:00:02 a: waiting for pod db-0, which is 90 behind\n")

	d.pass(time.Second)
	d.waiting("a", "")
	d.pass(remindAfter)
	d.expect(t, "10:00:32 a: waiting for pod db-0, which is 8 behind\n")
}

func TestATerminalErasesAsManyRowsAsItDrew(t *testing.T) {
	const state = "a: waiting 0s for the pod größe\n"
	for width, erase := range map[int]string{80: "\r\x1b[1A\x1b[J", 31: "\r\x1b[1A\x1b[J", 30: "\r\x1b[2A\x1b[J", 10: "\r\x1b[4A\x1b[J"} {
		d := newDisplay(func() int { return width })
		d.waiting("a", "the pod größe")
		d.Tick()
		d.did("b", "drained")
		d.Clear()
		d.Tick()
		d.expect(t, state+erase+"10:00:00 b: drained\n"+state+erase)
	}
}

func TestARunThatIsLateNamesNoTimeLeft(t *testing.T) {
	d := newDisplay(func() int { return 80 })
	d.planned(3, 2, time.Minute)
	d.pass(40 * time.Second)
	d.expect(t, "1 of 3 nodes done, about 20s left\n")
	d.pass(40 * time.Second)
	d.expect(t, "\r\x1b[1A\x1b[J1 of 3 nodes done, taking longer than planned\n")
}
