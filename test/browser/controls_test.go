package browser

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestZoom(t *testing.T) {
	p := open(t, databases(), pods(10))
	p.drag(p.at(".track", 60), p.at(".track", 40))
	p.shows(40, 60)
	assert.Contains(t, p.texts("#ticks span"), "+50.000s")
	for _, width := range []int{800, 1600, 1280} {
		p.resize(width)
		p.shows(40, 60)
	}
	p.filter("carts") // The vertical scrollbar goes.
	p.shows(40, 60)
	p.click(p.middle("#zoom-in"))
	p.shows(45, 55)
	p.click(p.middle("#zoom-out"))
	p.shows(40, 60)

	// At the end of the axis, a narrower window makes the browser scroll.
	eval[bool](p, `$("#viewport").scrollLeft = 1e6; true`)
	p.settle()
	p.shows(100, 120)
	p.resize(800)
	p.shows(100, 120)
	p.click(p.middle("#zoom-fit"))
	p.shows(0, 120)
}

func TestFilter(t *testing.T) {
	p := open(t, databases(), pods(2))
	for text, want := range map[string]string{
		"CARTS":                    "carts",
		"pod":                      "web-1 web-2",
		"diskfull":                 "orders",
		"orders DiskFull":          "orders",
		"NoQuorum  carts":          "carts",
		"carts DiskFull":           "",
		`"1 of 3"`:                 "carts",
		"too old resource version": "carts orders",
		"orders too old":           "orders",
		"120":                      "",
	} {
		p.filter(text)
		assert.Equal(t, want, strings.ReplaceAll(strings.Join(p.texts(".name"), " "), "shop/", ""), text)
		p.hover(p.middle("#chart .gap"))
		assert.Contains(t, p.tip(), "too old resource version", "the gap stays with the filter %q", text)
	}
	p.filter("")
	assert.Len(t, p.texts(".name"), 4)
	assert.Equal(t, []string{""}, p.texts("#matches"))
}

func TestPinning(t *testing.T) {
	p := open(t, databases())
	pin := func() {
		t.Helper()
		p.click(p.at(".track", 10))
		p.hover(p.at(".track", 90))
		assert.Contains(t, p.tip(), "Database shop/carts")
		assert.Contains(t, p.tip(), "1 of 3 members up")
	}

	pin()
	p.mouse("mousePressed", p.middle("#tip p"), 3)
	p.mouse("mouseReleased", p.middle("#tip p"), 3)
	assert.Equal(t, "1 of 3 members up", eval[string](p, `getSelection().toString().trim()`))
	p.click(p.at(".track", 90))
	p.hover(p.middle("h1"))
	assert.Contains(t, p.tip(), "all members up", "a click on another band moves the pin")

	for _, step := range []struct {
		name string
		do   func()
	}{
		{"a click on the same band", func() { p.click(p.at(".track", 5)) }},
		{"a click on the header", func() { p.click(p.middle("h1")) }},
		{"a click below the chart", func() { p.click(point{900, 600}) }},
		{"a click on a name", func() { p.click(p.middle(".name")) }},
		{"Escape", func() { p.press("Escape") }},
		{"a resize", func() { p.resize(1000) }},
		{"a filter", func() { p.filter("orders") }},
	} {
		pin()
		step.do()
		p.hover(p.middle("h1"))
		assert.Empty(t, p.tip(), step.name)
	}
}

func TestKeyboard(t *testing.T) {
	p := open(t, databases())
	var tips []string
	for range 5 + p.count("#chart i, #chart button") { // There are five controls.
		p.press("Tab")
		tips = append(tips, p.tip())
	}
	for _, want := range []string{"too old resource version", "added", "+75.000s", "1 of 3 members up", "3 of 1 GiB used", "NodeLost"} {
		assert.Contains(t, strings.Join(tips, "\n"), want)
	}
	p.press("Escape")
	assert.Empty(t, p.tip())

	expanded := func() []string { return eval[[]string](p, `$$(".lane button").map((b) => b.ariaExpanded)`) }
	assert.Equal(t, []string{"true", "true"}, expanded())
	p.press("ArrowUp")
	p.press("Enter")
	assert.Equal(t, []string{"false", "true"}, expanded())
	assert.Equal(t, []string{"shop/carts"}, p.texts(".compact .name"))
	p.click(p.middle("#compact"))
	assert.Equal(t, []string{"false", "false"}, expanded())
}

func TestKeyboardReachesWhatIsOutOfSight(t *testing.T) {
	p := open(t, pods(60))
	p.drag(p.at(".track", 5), p.at(".track", 10))
	eval[bool](p, `$$(".lane button").at(-2).focus({preventScroll: true}); true`)
	p.press("ArrowDown")
	for range 3 { // the band of its life, and two marks
		p.press("Tab")
	}
	assert.Contains(t, p.tip(), "Pod shop/web-60")
	assert.Contains(t, p.tip(), "+79.000s")
	assert.True(t, eval[bool](p, `const box = document.activeElement.getBoundingClientRect();
		document.elementsFromPoint(box.x + box.width / 2, box.y + box.height / 2)[0] === document.activeElement`), "the mark is in sight")
}

func TestGoingBackAppliesTheRestoredControls(t *testing.T) {
	p := open(t, databases())
	p.filter("orders")
	p.click(p.middle("#compact"))
	p.devTools().leaveAndGoBack()
	p.settle()
	assert.Equal(t, "orders true", eval[string](p, `$("#filter").value + " " + $("#compact").checked`))
	assert.Equal(t, []string{"shop/orders"}, p.texts(".name"))
	assert.Equal(t, 2, p.count(".lane.compact"))
}
