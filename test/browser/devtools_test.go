package browser

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waiter-gen/waiter-gen/runtime/report"
)

// devTools drives a tab of Chromium.
type devTools struct {
	t       *testing.T
	browser *chromium
	session string
}

// open shows a timeline from a file in Chromium, 1280 px wide. The test fails if
// the page throws, logs an error, opens a dialog or requests anything.
func open(t *testing.T, recorders ...report.Recorder) *tab {
	t.Helper()
	d := &devTools{t: t, browser: sharedBrowser(t)}
	address := writePage(t, d.browser.dir, recorders)

	target := decode[struct{ TargetID string }](t, d.call("Target.createTarget", params{"url": "about:blank"})).TargetID
	d.session = decode[struct{ SessionID string }](t, d.call("Target.attachToTarget", params{"targetId": target, "flatten": true})).SessionID
	t.Cleanup(func() {
		for _, event := range d.browser.events {
			switch event.Method {
			case "Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening":
				t.Errorf("%s: %s", event.Method, event.Params)
			case "Network.requestWillBeSent":
				requested := decode[struct{ Request struct{ URL string } }](t, event.Params).Request.URL
				assert.True(t, requested == address || strings.HasPrefix(requested, "data:"), "the page requested %s", requested)
			}
		}
		d.session = ""
		d.call("Target.closeTarget", params{"targetId": target})
		d.browser.events = nil
	})
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		d.call(domain+".enable", nil)
	}
	d.call("Emulation.setFocusEmulationEnabled", params{"enabled": true})
	p := &tab{t, d}
	p.resize(1280)
	d.load("Page.navigate", params{"url": address})
	p.settle()
	return p
}

// devTools is for what only the tests in Chromium do.
func (p *tab) devTools() *devTools { return p.driver.(*devTools) }

func (d *devTools) call(method string, arguments params) json.RawMessage {
	d.t.Helper()
	result, err := d.browser.call(d.session, method, arguments)
	require.NoError(d.t, err, method)
	return result
}

func (d *devTools) evaluate(expression string) json.RawMessage {
	d.t.Helper()
	reply := decode[struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails json.RawMessage
	}](d.t, d.call("Runtime.evaluate", params{"expression": expression, "returnByValue": true, "awaitPromise": true}))
	require.Empty(d.t, string(reply.ExceptionDetails), expression)
	return reply.Result.Value
}

func (d *devTools) setWindow(width, height int) {
	d.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

func (d *devTools) mouse(action string, at point, clicks int) {
	button := "left"
	if clicks == 0 {
		button = "none"
	}
	d.call("Input.dispatchMouseEvent", params{"type": action, "x": at.X, "y": at.Y, "button": button, "clickCount": clicks})
}

func (d *devTools) stroke(modifier, key string) {
	event := params{
		"type": "keyDown", "key": key,
		"modifiers": map[string]int{"Control": 2, "Shift": 8}[modifier],
		"text":      map[string]string{"Enter": "\r", " ": " ", "+": "+", "-": "-"}[key],
		"windowsVirtualKeyCode": map[string]int{
			"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, " ": 32, "End": 35, "ArrowUp": 38, "ArrowDown": 40,
			"a": 65, "c": 67, "v": 86, "+": 107, "-": 109,
		}[key],
	}
	// On macOS these shortcuts belong to the menu, which the protocol does not reach.
	if command, ok := map[string]string{"a": "selectAll", "c": "copy", "v": "paste"}[key]; ok && modifier == "Control" {
		event["commands"] = []string{command}
	}
	d.call("Input.dispatchKeyEvent", event)
	event["type"] = "keyUp"
	delete(event, "text")
	delete(event, "commands")
	d.call("Input.dispatchKeyEvent", event)
}

func (d *devTools) capture() []byte {
	return decode[struct{ Data []byte }](d.t, d.call("Page.captureScreenshot", params{"optimizeForSpeed": true})).Data
}

// load makes a call that navigates, and waits for the new document.
func (d *devTools) load(method string, arguments params) {
	d.t.Helper()
	isLoad := func(m message) bool { return m.Method == "Page.loadEventFired" }
	before := len(d.browser.events)
	d.call(method, arguments)
	if !slices.ContainsFunc(d.browser.events[before:], isLoad) {
		_, err := d.browser.readUntil(isLoad)
		require.NoError(d.t, err)
	}
}

func (d *devTools) leaveAndGoBack() {
	history := decode[struct {
		CurrentIndex int
		Entries      []struct{ ID int }
	}](d.t, d.call("Page.getNavigationHistory", nil))
	// This stays in the page's process. From another, going back could overtake the saving of the controls.
	d.load("Runtime.evaluate", params{"expression": `location.href = "about:blank"`, "userGesture": true})
	d.load("Page.navigateToHistoryEntry", params{"entryId": history.Entries[history.CurrentIndex].ID})
}

func (p *tab) setScheme(scheme string) { p.setMediaFeature("prefers-color-scheme", scheme) }

func (p *tab) setMediaFeature(name, value string) {
	p.devTools().call("Emulation.setEmulatedMedia", params{"features": []params{{"name": name, "value": value}}})
	p.settle()
}

// wheel scrolls by so many pixels. Unlike a single wheel event, the gesture returns when it is done.
func (p *tab) wheel(at point, dx, dy float64) {
	p.devTools().call("Input.synthesizeScrollGesture", params{"gestureSourceType": "mouse", "x": at.X, "y": at.Y, "xDistance": -dx, "yDistance": -dy})
	p.settle()
}
