package browser

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestZoomKeepsTheAxisAlignedInAnyBrowser(t *testing.T) {
	p := openInAnyBrowser(t, databases(), pods(10))
	// The second band of carts starts at 30 s, where its second mark is.
	const band = ".track .band:nth-child(2)"
	aligned := func(when string) {
		t.Helper()
		x := p.box(band).Left
		tick := eval[float64](p, `$$("#ticks span").find((e) => e.textContent === "+30.000s").getBoundingClientRect().left`)
		rule := eval[float64](p, `Math.min(...$$("#grid span").map((e) => Math.abs(e.getBoundingClientRect().left - %v)))`, x)
		assert.InDelta(t, x, tick, 1, "the tick, %s", when)
		assert.InDelta(t, 0, rule, 1, "the grid, %s", when)
		assert.InDelta(t, x, p.middle(".life .modified").X, 1.5, "the mark, %s", when)
		assert.InDelta(t, 0, p.box(".lane .names").Left, 1, "the names, %s", when)
	}
	p.drag(p.at(".track", 20), p.at(".track", 40))
	p.shows(20, 40)
	aligned("after a drag")
	p.screenshot("zoomed")
	p.resize(1000)
	p.shows(20, 40)
	aligned("in a narrower window")

	p.click(p.middle(".life .modified"))
	for range 9 {
		p.click(p.middle("#zoom-in"))
	}
	p.shows(30, 30)
	aligned("at the greatest zoom")
	p.click(p.middle("#zoom-fit"))
	p.shows(0, 120)
}

func TestDragThatSelectsNothingChangesNothing(t *testing.T) {
	p := open(t, databases())
	from, far := p.at(".track", 50), p.at(".track", 80)
	left, right := p.at(".track", 0), p.at(".track", 120)
	for name, path := range map[string][]point{
		"taken back":           {from, far, from},
		"nearly taken back":    {from, far, {from.X + 3, from.Y}},
		"taken back and past":  {from, far, {from.X - 3, from.Y}},
		"straight down":        {from, {from.X, from.Y + 53}},
		"in the right margin":  {{right.X + 3, right.Y}, {right.X + 20, right.Y}},
		"from 0 s to the left": {{left.X + 2, left.Y}, {50, left.Y}},
	} {
		p.hold(path...)
		assert.Empty(t, p.texts("#selection"), name)
		p.release(path[len(path)-1])
		p.shows(0, 120, name)
		assert.False(t, p.isPinned(), name)
		p.click(p.middle("#zoom-fit"))
	}

	p.drag(p.at(".track", 40), p.at(".track", 80))
	p.drag(p.at(".track", 60), point{50, from.Y})
	p.shows(40, 60, "a drag does not reach under the names")
}

func TestDragIsCancelled(t *testing.T) {
	p := open(t, databases())
	from, to := p.at(".track", 70), p.at(".track", 90)
	for name, cancel := range map[string]func(){
		"Escape":         func() { p.press("Escape") },
		"another window": func() { eval[bool](p, `dispatchEvent(new Event("blur"))`) },
	} {
		p.click(p.at(".track", 10))
		p.hold(from, to)
		assert.Len(t, p.texts("#selection"), 1, name)
		cancel()
		p.mouse("mouseMoved", p.at(".track", 95), 1)
		assert.Empty(t, p.texts("#selection"), name)
		p.release(to)
		p.shows(0, 120, name)
		assert.Contains(t, p.tip(), "NoQuorum", "the pin outlasts a drag cancelled by %s", name)
		p.click(p.middle("#zoom-fit"))
		p.press("Escape")
	}
}

func TestZoomStaysOnThePinnedBand(t *testing.T) {
	healthy := ready("True", "", "")
	p := open(t, record("Pod").see(0, "web", "", healthy).
		see(100, "web", "", ready("False", "ProbeFailed", "")).see(100.02, "web", "", healthy))
	const brief = ".track .false"
	inSight := func(when string) {
		t.Helper()
		shown := p.visibleRange()
		assert.True(t, shown[0] <= 100 && 100.02 <= shown[1], "%s, the window shows %v", when, shown)
		assert.Contains(t, p.tip(), "ProbeFailed", when)
	}

	p.click(p.at(".track", 100.2)) // A pixel beside it.
	for range 10 {
		p.click(p.middle("#zoom-in"))
	}
	inSight("after +")
	assert.InDelta(t, p.middle(brief).X, p.box("#tip").Left, 120, "the tip is beside its band")
	p.screenshot("pinned-and-zoomed")
	p.click(p.middle("#zoom-out"))
	inSight("after −")
	p.click(p.middle("#zoom-fit"))
	assert.True(t, p.isPinned())

	p.tabTo(brief)
	p.press("+")
	p.press("+")
	p.shows(85, 115, "the key zooms to the focused band")
	p.press("Enter")
	p.press("+")
	p.press("-")
	p.shows(85, 115, "and to the pinned one")
	assert.True(t, p.isPinned())

	p.filter("w")
	p.press("-")
	p.shows(85, 115, "in the filter, the key is text")
}
