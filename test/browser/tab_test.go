package browser

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waiter-gen/waiter-gen/runtime/report"
)

var (
	screenshots = flag.String("screenshots", "", "a directory in which to keep pictures of the page")
	useFirefox  = flag.Bool("firefox", false, "run the tests whose names end in InAnyBrowser in Firefox")
)

// tab is a timeline page, and what a reader can do with it.
type tab struct {
	t *testing.T
	driver
}

// driver is what each browser's protocol does in its own way.
type driver interface {
	evaluate(expression string) json.RawMessage
	setWindow(width, height int)
	mouse(action string, at point, clicks int)
	// stroke presses and releases a key while a modifier, if there is one, is held.
	stroke(modifier, key string)
	capture() []byte
}

type point struct{ X, Y float64 }

// openInAnyBrowser is like open, but uses Firefox if the -firefox flag is set.
func openInAnyBrowser(t *testing.T, recorders ...report.Recorder) *tab {
	t.Helper()
	if *useFirefox {
		return openInFirefox(t, recorders...)
	}
	return open(t, recorders...)
}

// writePage returns the address of a new file that holds the timeline.
func writePage(t *testing.T, dir string, recorders []report.Recorder) string {
	t.Helper()
	file, err := os.CreateTemp(dir, "*.html")
	require.NoError(t, err)
	require.NoError(t, report.NewTimeline(recorders...).WriteHTML(file))
	require.NoError(t, file.Close())
	return (&url.URL{Scheme: "file", Path: file.Name()}).String()
}

func decode[T any](t *testing.T, encoded json.RawMessage) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(encoded, &value))
	return value
}

// eval returns the value of a JavaScript expression, in which $ and $$ find elements.
func eval[T any](p *tab, format string, args ...any) T {
	p.t.Helper()
	expression := "{ const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)]; " + fmt.Sprintf(format, args...) + " }"
	return decode[T](p.t, p.evaluate(expression))
}

// settle lets the page handle the scroll, resize and intersection events that are due, and paint.
func (p *tab) settle() {
	eval[bool](p, `(async () => { for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame); return true })()`)
}

func (p *tab) resize(width int) {
	p.setWindow(width, 720)
	eval[bool](p, `(async () => { while (innerWidth !== %d) await new Promise(requestAnimationFrame); return true })()`, width)
	p.settle()
}

func (p *tab) hover(at point) {
	p.mouse("mouseMoved", at, 0)
	p.settle()
}

func (p *tab) click(at point) { p.drag(at) }

// drag holds the button down along a path.
func (p *tab) drag(path ...point) {
	p.hold(path...)
	p.release(path[len(path)-1])
}

func (p *tab) hold(path ...point) {
	p.mouse("mouseMoved", path[0], 0)
	p.mouse("mousePressed", path[0], 1)
	for _, next := range path[1:] {
		p.mouse("mouseMoved", next, 1)
	}
}

func (p *tab) release(at point) {
	p.mouse("mouseReleased", at, 1)
	p.settle()
}

func (p *tab) press(key string) { p.pressWith("", key) }

func (p *tab) pressWith(modifier, key string) {
	p.stroke(modifier, key)
	p.settle()
}

// tabTo reaches an element as the keyboard does, from the one before it.
func (p *tab) tabTo(selector string) {
	p.t.Helper()
	eval[bool](p, `const stops = $$("header button, #chart button, #chart i"); stops[stops.indexOf($(%q)) - 1].focus(); true`, selector)
	p.press("Tab")
	require.True(p.t, p.hasFocus(selector), selector)
}

func (p *tab) hasFocus(selector string) bool {
	return eval[bool](p, `document.activeElement === $(%q)`, selector)
}

// copied presses Ctrl+C, and returns the words that Ctrl+V then pastes into a text area.
func (p *tab) copied() string {
	p.pressWith("Control", "c")
	eval[bool](p, `window.wasFocused = document.activeElement;
		document.body.insertAdjacentHTML("beforeend", '<textarea style="position: fixed; top: 0"></textarea>'); $("textarea").focus(); true`)
	p.pressWith("Control", "v")
	return words(eval[string](p, `const area = $("textarea"); area.remove(); wasFocused.focus(); area.value`))
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

// filter replaces the filter's text without using the mouse.
func (p *tab) filter(text string) {
	eval[bool](p, `$("#filter").focus(); $("#filter").select(); true`)
	if text == "" {
		p.press("Backspace")
		return
	}
	p.devTools().call("Input.insertText", params{"text": text})
	p.settle()
}

func (p *tab) middle(selector string) point {
	p.t.Helper()
	return eval[point](p, `const box = $(%q).getBoundingClientRect(); ({X: box.x + box.width / 2, Y: box.y + box.height / 2})`, selector)
}

// at returns where a time is drawn, at the height of an element.
func (p *tab) at(selector string, seconds float64) point {
	p.t.Helper()
	x := eval[float64](p, `const box = $("#ticks").getBoundingClientRect(); box.x + box.width * %v / $("#chart").dataset.seconds`, seconds)
	return point{x, p.middle(selector).Y}
}

// texts returns the text of each element that matches and is displayed.
func (p *tab) texts(selector string) []string {
	p.t.Helper()
	return eval[[]string](p, `$$(%q).filter((e) => e.checkVisibility()).map((e) => e.textContent)`, selector)
}

func (p *tab) count(selector string) int { return eval[int](p, `$$(%q).length`, selector) }

func (p *tab) isPinned() bool { return p.count("#tip.pinned:not([hidden])") == 1 }

type box struct{ Left, Top, Right, Bottom float64 }

func (p *tab) box(selector string) box {
	return eval[box](p, `$(%q).getBoundingClientRect().toJSON()`, selector)
}

func (p *tab) tip() string { return eval[string](p, `$("#tip").hidden ? "" : $("#tip").innerText`) }

// visibleRange returns the times at the edges of the window.
func (p *tab) visibleRange() []float64 {
	return eval[[]float64](p, `const view = $("#viewport"), width = $("#ticks").offsetWidth, frame = $("#chart").offsetWidth - width;
		[view.scrollLeft, view.scrollLeft + view.clientWidth - frame].map((x) => x / width * $("#chart").dataset.seconds)`)
}

// shows checks the times at the edges of the window.
func (p *tab) shows(from, to float64, msgAndArgs ...any) {
	p.t.Helper()
	assert.InDeltaSlice(p.t, []float64{from, to}, p.visibleRange(), 0.3, msgAndArgs...)
}

// screenshot returns what is painted. With -screenshots, it also keeps it under a name.
func (p *tab) screenshot(name string) image.Image {
	p.t.Helper()
	data := p.capture()
	p.keep(name+".png", data)
	picture, err := png.Decode(bytes.NewReader(data))
	require.NoError(p.t, err)
	return picture
}

func (p *tab) keep(name string, data []byte) {
	if *screenshots != "" {
		require.NoError(p.t, os.WriteFile(filepath.Join(*screenshots, name), data, 0o644))
	}
}

func colorAt(picture image.Image, at point) color.Color {
	return color.RGBAModel.Convert(picture.At(int(at.X), int(at.Y)))
}
