package browser

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const cartsTip = "Database shop/carts Ready=False (NoQuorum) +0.000s to +30.000s (30.000s) 1 of 3 members up"

func TestCopyingFromAPinnedTipInAnyBrowser(t *testing.T) {
	p := openInAnyBrowser(t, databases(), pods(3))
	p.tabTo(".track .band")
	p.press("Enter")
	assert.Equal(t, cartsTip, p.copied(), "with nothing selected")
	p.press("Escape")

	p.click(p.at(".track", 10))
	tip, heading := p.box("#tip"), p.box("#tip b")
	from := point{heading.Left + 1, (heading.Top + heading.Bottom) / 2}
	const title, line = "Database shop/carts", "Ready=False (NoQuorum)"
	rest := strings.TrimPrefix(cartsTip, title+" ")
	type selection struct {
		name string
		to   point
		want string
	}
	selections := []selection{
		{"to the right", point{tip.Right + 200, from.Y}, line},
		{"down to the chart", point{tip.Right + 200, tip.Bottom + 60}, rest},
		{"up to the header", p.middle("h1"), title},
		{"down to the legend", p.middle(".hint"), rest},
		{"up to a name", p.middle(".name"), title},
	}
	if !*useFirefox { // WebDriver keeps the pointer in the window.
		selections = append(selections, selection{"below the window", point{1400, 800}, rest},
			selection{"beside the window", point{1400, from.Y}, line}, selection{"above the window", point{-20, -20}, title})
	}
	for _, s := range selections {
		eval[bool](p, `getSelection().empty(); true`)
		p.drag(from, point{from.X + 20, from.Y}, s.to)
		assert.Equal(t, s.want, p.copied(), s.name)
		require.True(t, p.isPinned(), s.name)
	}
	p.pressWith("Control", "a")
	assert.Equal(t, cartsTip, p.copied(), "after Ctrl+A")
	p.screenshot("selected-tip")

	name := p.box(".name")
	y := (name.Top + name.Bottom) / 2
	p.drag(point{name.Left + 1, y}, point{name.Right + 5, y})
	assert.Equal(t, "shop/carts", p.copied(), "a name can still be selected")
}

func TestScrollingKeepsThePin(t *testing.T) {
	p := open(t, databases(), pods(60))
	p.drag(p.at(".track", 5), p.at(".track", 25))
	p.click(p.at("section:nth-of-type(2) .track", 15))
	pinned, before := p.tip(), p.box("#tip")
	require.Contains(t, pinned, "web-1")

	elsewhere := point{1100, 550}
	p.wheel(elsewhere, 0, 20)
	require.Equal(t, pinned, p.tip())
	assert.InDelta(t, before.Top-20, p.box("#tip").Top, 1, "the tip moves with its band")
	p.wheel(elsewhere, 30, 0)
	assert.InDelta(t, before.Left-30, p.box("#tip").Left, 1, "the tip moves with its band")
	p.press("ArrowDown")
	assert.InDelta(t, before.Top-60, p.box("#tip").Top, 1, "an arrow scrolls the chart behind a short tip")

	view := p.box("#viewport")
	p.drag(point{view.Right - 7, 250}, point{view.Right - 7, 650})
	assert.Greater(t, eval[float64](p, `$("#viewport").scrollTop`), 400.0)
	assert.Equal(t, pinned, p.tip(), "after the scrollbar is dragged")
	assert.GreaterOrEqual(t, p.box("#tip").Top, view.Top, "the tip waits at the edge")
	p.screenshot("pinned-and-scrolled")

	p.press("Escape")
	assert.Empty(t, p.tip())
	assert.True(t, p.hasFocus("section:nth-of-type(2) .track .band"))
}
