package e2e

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/holdpoint/holdpoint/test/lab"
)

func TestGoOnlyAnExporterServesThroughItsShutdownDelay(t *testing.T) {
	t.Parallel()
	const stopping = "Stopping after the shutdown delay"
	examples := lab.Path(t, "examples")

	patient := lab.Serve(t, "-f", examples, "--web.shutdown-delay=1h")
	patient.Signal(t, syscall.SIGTERM)
	patient.WaitForLog(t, stopping)
	if response := patient.Get(t, "/api/v1/report"); response.Code != http.StatusOK {
		t.Errorf("after SIGTERM the report is %v", response)
	}
	patient.Kill()

	if code := lab.Serve(t, "-f", examples, "--web.shutdown-delay=100ms").Terminate(t); code != 0 {
		t.Errorf("when the delay was over it exited %d", code)
	}
}
