package lab

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"sync"
)

// Each alert is a group of its own, so that a notification is about one alert.
const alertmanagerConfig = `
route: {receiver: lab, group_by: ["..."], group_wait: 0s, group_interval: 1s, repeat_interval: 1h}
receivers: [{name: lab, webhook_configs: [{url: %q, send_resolved: true}]}]
`

// Notification is an alert as Alertmanager's webhook received it.
type Notification struct {
	// Status is "firing" or "resolved".
	Status       string
	Labels       map[string]string
	Annotations  map[string]string
	GeneratorURL string
}

// Alertmanager is a running Alertmanager, without clustering, and the webhook
// to which it sends every alert.
type Alertmanager struct {
	*Process
	URL string

	mu       sync.Mutex
	received []Notification
}

// StartAlertmanager starts Alertmanager and waits until it is ready.
func StartAlertmanager(t T) *Alertmanager {
	t.Helper()
	address := Address(t)
	a := &Alertmanager{URL: "http://" + address}
	webhook := httptest.NewServer(http.HandlerFunc(a.receive))
	t.Cleanup(webhook.Close)

	program := "alertmanager"
	if debian, err := exec.LookPath("prometheus-alertmanager"); err == nil {
		program = debian
	}
	a.Process = Spawn(t, Command{Program: program, Args: []string{
		"--config.file=" + WriteFile(t, "alertmanager.yaml", fmt.Sprintf(alertmanagerConfig, webhook.URL)),
		"--storage.path=" + t.TempDir(),
		"--web.listen-address=" + address,
		"--web.external-url=" + a.URL,
		"--cluster.listen-address=",
	}})
	a.WaitFor(t, "Alertmanager to be ready", Answers(t.Context(), nil, a.URL+"/-/ready"))
	return a
}

func (a *Alertmanager) receive(w http.ResponseWriter, r *http.Request) {
	var message struct{ Alerts []Notification }
	if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.received = append(a.received, message.Alerts...)
}

// Received returns the notifications so far, oldest first, across restarts.
func (a *Alertmanager) Received() []Notification {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.received)
}

// WaitNotified waits for the webhook to receive the named alert with a status.
func (a *Alertmanager) WaitNotified(t T, alertname, status string) Notification {
	t.Helper()
	var found Notification
	a.WaitFor(t, fmt.Sprintf("%s to be %s", alertname, status), func() error {
		received := a.Received()
		for _, found = range received {
			if found.Labels["alertname"] == alertname && found.Status == status {
				return nil
			}
		}
		return fmt.Errorf("the webhook has received %v", received)
	})
	return found
}

// Active returns the alerts that Alertmanager holds as firing. They have no Status.
func (a *Alertmanager) Active(t T) []Notification {
	t.Helper()
	response, err := Get(t.Context(), nil, a.URL+"/api/v2/alerts")
	must(t, err, "list Alertmanager's alerts")
	var alerts []struct{ Labels, Annotations map[string]string }
	must(t, json.Unmarshal([]byte(response.Body), &alerts), "read Alertmanager's alerts")
	active := make([]Notification, len(alerts))
	for i, alert := range alerts {
		active[i] = Notification{Labels: alert.Labels, Annotations: alert.Annotations}
	}
	return active
}
