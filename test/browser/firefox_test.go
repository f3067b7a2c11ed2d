package browser

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/websocket"

	"github.com/waiter-gen/waiter-gen/runtime/report"
)

// firefoxPreferences keep Firefox off the network: it resolves no name, and asks
// for no update, experiment or list. It reports nothing.
var firefoxPreferences = params{
	"network.dns.disabled":                       true,
	"network.proxy.type":                         0,
	"network.trr.mode":                           5,
	"network.captive-portal-service.enabled":     false,
	"network.connectivity-service.enabled":       false,
	"dom.push.connection.enabled":                false,
	"browser.region.network.url":                 "",
	"browser.newtabpage.enabled":                 false,
	"browser.startup.page":                       0,
	"browser.safebrowsing.update.enabled":        false,
	"services.settings.server":                   "data:,#remote-settings-dummy/v1",
	"app.normandy.enabled":                       false,
	"app.update.disabledForTesting":              true,
	"extensions.update.enabled":                  false,
	"extensions.systemAddon.update.enabled":      false,
	"media.gmp-manager.updateEnabled":            false,
	"datareporting.policy.dataSubmissionEnabled": false,
	"datareporting.healthreport.uploadEnabled":   false,
	"datareporting.usage.uploadEnabled":          false,
	"toolkit.telemetry.unified":                  false,
	"telemetry.fog.test.localhost_port":          -1,
	"general.smoothScroll":                       false,
}

// origin is what the client calls itself. Firefox refuses one that it was not told of.
const origin = "http://127.0.0.1"

var errNoFirefox = errors.New("neither firefox-esr nor firefox is on the PATH")

// firefox is the one Firefox of the suite. It serves one test at a time.
type firefox struct {
	process *exec.Cmd
	dir     string
	socket  *websocket.Conn
	lastID  int
	logged  []string // what pages have thrown or logged
}

var (
	runningFirefox     *firefox
	startSharedFirefox = sync.OnceValue(func() (err error) {
		runningFirefox, err = startFirefox()
		return err
	})
)

func findFirefox() (string, error) {
	for _, name := range []string{"firefox-esr", "firefox"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errNoFirefox
}

func startFirefox() (*firefox, error) {
	path, err := findFirefox()
	if err != nil {
		return nil, err
	}
	f := &firefox{}
	if f.dir, err = os.MkdirTemp("", "firefox"); err != nil {
		return nil, err
	}
	var preferences []byte
	for name, value := range firefoxPreferences {
		preferences = fmt.Appendf(preferences, "user_pref(%q, %#v);\n", name, value)
	}
	if err := os.WriteFile(filepath.Join(f.dir, "user.js"), preferences, 0o600); err != nil {
		return nil, err
	}
	f.process = exec.Command(path, "--headless", "--no-remote", "--profile", f.dir,
		"--remote-debugging-port", "0", "--remote-allow-origins", origin, "about:blank")
	// With the last of these, Firefox ends rather than connect to another machine.
	f.process.Env = append(os.Environ(), "HOME="+f.dir, "MOZ_CRASHREPORTER_DISABLE=1", "MOZ_DISABLE_NONLOCAL_CONNECTIONS=1")
	output, err := f.process.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := f.process.Start(); err != nil {
		return nil, err
	}
	if err := f.connect(output); err != nil {
		_ = f.process.Process.Kill()
		f.wait()
		return nil, fmt.Errorf("starting %s: %w", path, err)
	}
	return f, nil
}

// connect starts a session at the loopback address that Firefox prints.
func (f *firefox) connect(output io.ReadCloser) error {
	defer time.AfterFunc(patience, func() { output.Close() }).Stop()
	var printed strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(output, &printed)); lines.Scan(); {
		address, ok := strings.CutPrefix(lines.Text(), "WebDriver BiDi listening on ")
		if !ok {
			continue
		}
		go func() { _, _ = io.Copy(io.Discard, output) }()
		var err error
		if f.socket, err = websocket.Dial(address+"/session", "", origin); err != nil {
			return err
		}
		if _, err := f.call("session.new", params{"capabilities": params{}}); err != nil {
			return err
		}
		_, err = f.call("session.subscribe", params{"events": []string{"log.entryAdded"}})
		return err
	}
	return fmt.Errorf("it did not listen for WebDriver BiDi:\n%s", &printed)
}

func (f *firefox) stop() {
	_, _ = f.call("browser.close", params{})
	f.socket.Close()
	f.wait()
}

func (f *firefox) wait() {
	defer time.AfterFunc(patience, func() { _ = f.process.Process.Kill() }).Stop()
	_ = f.process.Wait()
	os.RemoveAll(f.dir)
}

func (f *firefox) call(method string, p params) (json.RawMessage, error) {
	f.lastID++
	if err := f.socket.SetDeadline(time.Now().Add(patience)); err != nil {
		return nil, err
	}
	if err := websocket.JSON.Send(f.socket, params{"id": f.lastID, "method": method, "params": p}); err != nil {
		return nil, err
	}
	for {
		var m struct {
			ID                   int
			Type, Error, Message string
			Params, Result       json.RawMessage
		}
		switch err := websocket.JSON.Receive(f.socket, &m); {
		case err != nil:
			return nil, err
		case m.Type == "event":
			f.logged = append(f.logged, string(m.Params))
		case m.Type == "error":
			return nil, fmt.Errorf("%s: %s", m.Error, m.Message)
		case m.ID == f.lastID:
			return m.Result, nil
		}
	}
}

// bidi drives a tab of Firefox.
type bidi struct {
	t       *testing.T
	browser *firefox
	context string
}

// openInFirefox shows a timeline from a file, 1280 px wide. The test fails if the page throws or logs.
func openInFirefox(t *testing.T, recorders ...report.Recorder) *tab {
	t.Helper()
	switch err := startSharedFirefox(); {
	case errors.Is(err, errNoFirefox) && os.Getenv("CI") == "":
		t.Skip(err)
	case err != nil:
		t.Fatal(err)
	}
	b := &bidi{t: t, browser: runningFirefox}
	b.context = decode[struct{ Context string }](t, b.call("browsingContext.create", params{"type": "tab"})).Context
	t.Cleanup(func() {
		for _, entry := range b.browser.logged {
			t.Errorf("the page logged %s", entry)
		}
		b.browser.logged = nil
		b.call("browsingContext.close", params{"context": b.context})
	})
	b.call("browsingContext.navigate", params{"context": b.context, "url": writePage(t, b.browser.dir, recorders), "wait": "complete"})
	p := &tab{t, b}
	p.resize(1280)
	return p
}

func (b *bidi) call(method string, arguments params) json.RawMessage {
	b.t.Helper()
	result, err := b.browser.call(method, arguments)
	require.NoError(b.t, err, method)
	return result
}

func (b *bidi) evaluate(expression string) json.RawMessage {
	b.t.Helper()
	target := params{"context": b.context}
	reply := decode[struct{ Result, ExceptionDetails json.RawMessage }](b.t,
		b.call("script.evaluate", params{"expression": expression, "target": target, "awaitPromise": true}))
	require.Empty(b.t, string(reply.ExceptionDetails), expression)
	// The protocol has an encoding of its own for values, which the page can turn into JSON.
	encoded := decode[struct{ Result struct{ Value string } }](b.t, b.call("script.callFunction", params{
		"functionDeclaration": "(value) => JSON.stringify(value)", "arguments": []json.RawMessage{reply.Result}, "target": target, "awaitPromise": false,
	}))
	return json.RawMessage(encoded.Result.Value)
}

func (b *bidi) setWindow(width, height int) {
	b.call("browsingContext.setViewport", params{"context": b.context, "viewport": params{"width": width, "height": height}})
}

func (b *bidi) perform(device string, actions ...params) {
	b.t.Helper()
	b.call("input.performActions", params{"context": b.context, "actions": []params{{"type": device, "id": device, "actions": actions}}})
}

// Firefox counts clicks itself, and presses where the pointer is.
func (b *bidi) mouse(action string, at point, _ int) {
	b.perform("pointer", map[string]params{
		"mouseMoved":    {"type": "pointerMove", "x": math.Round(at.X), "y": math.Round(at.Y)},
		"mousePressed":  {"type": "pointerDown", "button": 0},
		"mouseReleased": {"type": "pointerUp", "button": 0},
	}[action])
}

func (b *bidi) stroke(modifier, key string) {
	codes := map[string]string{
		"Tab": "\uE004", "Enter": "\uE006", "Shift": "\uE008", "Control": "\uE009", "Escape": "\uE00C",
		"End": "\uE010", "ArrowUp": "\uE013", "ArrowDown": "\uE015",
	}
	if code, ok := codes[key]; ok {
		key = code
	}
	actions := []params{{"type": "keyDown", "value": key}, {"type": "keyUp", "value": key}}
	if code, ok := codes[modifier]; ok {
		actions = []params{{"type": "keyDown", "value": code}, actions[0], actions[1], {"type": "keyUp", "value": code}}
	}
	b.perform("key", actions...)
}

func (b *bidi) capture() []byte {
	return decode[struct{ Data []byte }](b.t, b.call("browsingContext.captureScreenshot", params{"context": b.context})).Data
}
