package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/net/websocket"
)

// Browser is one tab of a headless Chromium, driven over the DevTools protocol.
// It can reach nothing but 127.0.0.1. It is not safe for concurrent use.
type Browser struct {
	// Requests are the URLs that pages have asked for.
	Requests []string
	// Errors are the uncaught exceptions and the errors on the console, which
	// include breaches of a Content-Security-Policy and failed requests.
	Errors []string

	conn   *websocket.Conn
	lastID int
	// waiting is true while an expression may safely be asked again.
	waiting bool
}

// Params are the arguments of a DevTools method.
type Params map[string]any

// StartBrowser starts Chromium with a blank tab.
func StartBrowser(t T) *Browser {
	t.Helper()
	port := Port(t)
	origin := "http://" + loopback(port)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--hide-scrollbars",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + t.TempDir(),
		fmt.Sprintf("--remote-debugging-port=%d", port), "--remote-allow-origins=" + origin,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root otherwise.
	}
	process := Spawn(t, Command{Program: "chromium", Args: append(args, "about:blank")})

	b := &Browser{}
	process.WaitFor(t, "Chromium to open a tab", func() error { return b.connect(t, origin) })
	t.Cleanup(func() { _ = b.conn.Close() })
	for _, domain := range []string{"Runtime", "Log", "Network"} {
		b.Call(t, domain+".enable", nil)
	}
	return b
}

func (b *Browser) connect(t T, origin string) error {
	response, err := Get(t.Context(), nil, origin+"/json/list")
	if err != nil {
		return err
	}
	var targets []struct{ Type, WebSocketDebuggerURL string }
	if err := json.Unmarshal([]byte(response.Body), &targets); err != nil {
		return err
	}
	for _, target := range targets {
		if target.Type == "page" {
			b.conn, err = websocket.Dial(target.WebSocketDebuggerURL, "", origin)
			return err
		}
	}
	return errors.New("there is no tab")
}

// devtoolsMessage is an answer, or one of the events that a Browser notes.
type devtoolsMessage struct {
	ID     int
	Result json.RawMessage
	Error  *struct{ Message string }
	Method string
	Params struct {
		Request          struct{ URL string }
		Entry            struct{ Level, Text, URL string }
		ExceptionDetails exceptionDetails
	}
}

type exceptionDetails struct{ Exception struct{ Description string } }

// Call runs a DevTools method and returns its result.
func (b *Browser) Call(t T, method string, params Params) json.RawMessage {
	t.Helper()
	// A page that navigates while it is being asked gives no answer, and the next page does.
	const navigated = "Inspected target navigated or closed"
	b.lastID++
	must(t, b.conn.SetDeadline(time.Now().Add(Patience)), "set a deadline")
	request := Params{"id": b.lastID, "method": method}
	if params != nil {
		request["params"] = params
	}
	must(t, websocket.JSON.Send(b.conn, request), "send %s", method)
	for {
		var message devtoolsMessage
		must(t, websocket.JSON.Receive(b.conn, &message), "wait for %s", method)
		switch {
		case message.Error != nil && message.Error.Message == navigated && b.waiting:
			return b.Call(t, method, params)
		case message.Error != nil:
			t.Fatalf("%s: %s", method, message.Error.Message)
		case message.ID == b.lastID:
			return message.Result
		case message.Method == "Network.requestWillBeSent":
			b.Requests = append(b.Requests, message.Params.Request.URL)
		case message.Method == "Runtime.exceptionThrown":
			b.Errors = append(b.Errors, message.Params.ExceptionDetails.Exception.Description)
		case message.Method == "Log.entryAdded" && message.Params.Entry.Level == "error":
			b.Errors = append(b.Errors, message.Params.Entry.URL+": "+message.Params.Entry.Text)
		}
	}
}

// Open loads a page in a window of the given width, preferring the colour
// scheme "light" or "dark".
func (b *Browser) Open(t T, url string, width int, scheme string) {
	t.Helper()
	b.Call(t, "Emulation.setDeviceMetricsOverride", Params{"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false})
	b.Call(t, "Emulation.setEmulatedMedia", Params{"features": []Params{{"name": "prefers-color-scheme", "value": scheme}}})
	b.Call(t, "Page.navigate", Params{"url": url})
	b.WaitUntil(t, fmt.Sprintf(`location.href === %q && document.readyState === "complete"`, url))
}

// Eval runs JavaScript as if the user had caused it, waits for a promise, and
// returns the value as a string.
func (b *Browser) Eval(t T, expression string) string {
	t.Helper()
	result := b.Call(t, "Runtime.evaluate", Params{"expression": expression, "returnByValue": true, "awaitPromise": true, "userGesture": true})
	var answer struct {
		Result           struct{ Value any }
		ExceptionDetails *exceptionDetails
	}
	must(t, json.Unmarshal(result, &answer), "read the value of %s", expression)
	if answer.ExceptionDetails != nil {
		t.Fatalf("%s: %s", expression, answer.ExceptionDetails.Exception.Description)
	}
	return fmt.Sprint(answer.Result.Value)
}

// WaitUntil waits for a JavaScript expression to be true.
func (b *Browser) WaitUntil(t T, expression string) {
	t.Helper()
	b.waiting = true
	defer func() { b.waiting = false }()
	Eventually(t, expression, func() error {
		if value := b.Eval(t, expression); value != "true" {
			return fmt.Errorf("it is %s", value)
		}
		return nil
	})
}

// Screenshot returns a PNG of the top of the page, down to height.
func (b *Browser) Screenshot(t T, width, height int) []byte {
	t.Helper()
	clip := Params{"x": 0, "y": 0, "width": width, "height": height, "scale": 1}
	var shot struct{ Data []byte }
	result := b.Call(t, "Page.captureScreenshot", Params{"clip": clip, "captureBeyondViewport": true})
	must(t, json.Unmarshal(result, &shot), "read the screenshot")
	return shot.Data
}
