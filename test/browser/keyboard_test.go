package browser

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTabOrderInAnyBrowser(t *testing.T) {
	p := openInAnyBrowser(t, databases())
	focused := func() string {
		return eval[string](p, `const e = document.activeElement; e.id || e.ariaLabel?.split("\n")[0] || e.tagName`)
	}
	want := []string{
		"filter", "compact", "zoom-out", "zoom-fit", "zoom-in", "Gap: events may be missing",
		"Conditions of shop/carts", "exists", "added", "modified", "Ready=False (NoQuorum)", "Ready=True (Quorum)",
		"Conditions of shop/orders", "exists", "added", "modified", "Ready=False (DiskFull)", "Ready=Unknown (NodeLost)",
	}
	p.click(p.middle("#zoom-in")) // Firefox would stop at a chart that can scroll.
	p.click(p.middle("#filter"))
	got := []string{focused()}
	for range want[1:] {
		p.press("Tab")
		got = append(got, focused())
	}
	require.Equal(t, want, got)

	p.press("Enter")
	assert.True(t, p.isPinned())
	p.pressWith("Shift", "Tab")
	assert.Equal(t, "Ready=False (DiskFull)", focused(), "the order goes back from a pinned band")
	p.press("Enter")
	p.press("Tab")
	assert.Equal(t, "Ready=Unknown (NodeLost)", focused(), "and on from it")
	assert.Contains(t, p.tip(), "NodeLost")
	assert.False(t, p.isPinned())
}

func TestKeyboardPinsAndScrollsATip(t *testing.T) {
	p := open(t, databases().see(40, "carts", "", ready("False", "Panic", strings.Repeat("A WORDY MESSAGE ", 60))))
	for _, shape := range []string{"#chart .gap", ".life .added", ".track .band"} {
		for pin, unpin := range map[string]string{"Enter": "Escape", " ": "Enter"} {
			p.tabTo(shape)
			focused := p.tip()
			p.press(pin)
			p.hover(p.at(".track", 90))
			require.True(t, p.isPinned(), "%q on %s", pin, shape)
			assert.Equal(t, focused, p.tip())
			p.press(unpin)
			assert.False(t, p.isPinned(), "%s on %s", unpin, shape)
			assert.True(t, p.hasFocus(shape), "%s on %s", unpin, shape)
			p.hover(p.middle("h1"))
		}
	}

	p.setWindow(1280, 300)
	p.settle()
	p.tabTo(".track .band:nth-child(3)")
	p.press("Enter")
	p.press("ArrowDown")
	assert.Positive(t, eval[float64](p, `$("#tip").scrollTop`))
	p.press("End")
	assert.InDelta(t, 0, eval[float64](p, `const e = $("#tip"); e.scrollHeight - e.clientHeight - e.scrollTop`), 1)
	assert.LessOrEqual(t, p.box("#tip").Bottom, 300.0)
	p.screenshot("scrolled-tip")
}

func TestArrowsLeaveGaps(t *testing.T) {
	late := pods(2)
	late.End = second(90)
	p := open(t, databases(), record("Secret").gap(10, 120, "forbidden"), late)
	const (
		carts, orders = ".lane button", ".lane:last-child button"
		web1          = "section:nth-of-type(3) .lane button"
		forbidden     = "section:nth-of-type(2) .gap"
	)
	for _, step := range [][3]string{
		{"#chart .gap", "ArrowDown", carts},
		{"#chart .gap", "ArrowUp", carts},
		{orders, "ArrowDown", forbidden},
		{forbidden, "ArrowDown", web1},
		{forbidden, "ArrowUp", orders},
		{"#chart .unobserved", "ArrowDown", web1},
		{"#chart .unobserved", "ArrowUp", forbidden},
	} {
		p.tabTo(step[0])
		p.press(step[1])
		assert.True(t, p.hasFocus(step[2]), "%q", step)
	}

	p.filter("orders")
	p.drag(p.at("#ticks", 90), p.at("#ticks", 115))
	p.tabTo("#chart .gap")
	p.press("ArrowDown")
	assert.True(t, p.hasFocus(orders), "past a lane that is filtered out")
	p.shows(90, 115)
}
