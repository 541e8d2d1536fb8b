package finding_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/holdpoint/holdpoint/internal/finding"
)

func TestOncePerReport(t *testing.T) {
	t.Parallel()
	calls := 0
	derive := finding.OncePerReport(func(*finding.Report) int {
		calls++
		return calls
	})
	first, second := &finding.Report{}, &finding.Report{}
	got := [...]int{derive(first), derive(first), derive(second), derive(second)}
	if want := [...]int{1, 1, 2, 2}; got != want {
		t.Errorf("got %v; want %v", got, want)
	}
	last := weak.Make(second)
	runtime.GC()
	if last.Value() != nil {
		t.Error("the last Report is kept alive")
	}
	runtime.KeepAlive(derive)
}
