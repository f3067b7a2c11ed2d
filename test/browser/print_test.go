package browser

import (
	"bytes"
	"compress/zlib"
	"image/color"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// printed prints the page with the default settings, which leave backgrounds
// out, and counts the rectangles of each colour in the PDF.
func (p *tab) printed(name string) map[color.Color]int {
	pdf := decode[struct{ Data []byte }](p.t, p.devTools().call("Page.printToPDF", nil)).Data
	p.keep(name+".pdf", pdf)
	p.settle()

	rectangles := map[color.Color]int{}
	for _, stream := range regexp.MustCompile(`(?s)FlateDecode[^>]*>> stream\n(.*?)\nendstream`).FindAllSubmatch(pdf, -1) {
		inflated, err := zlib.NewReader(bytes.NewReader(stream[1]))
		require.NoError(p.t, err)
		content, err := io.ReadAll(inflated)
		require.NoError(p.t, err)
		var fill color.RGBA
		tokens := strings.Fields(string(content))
		channel := func(i int) uint8 {
			share, _ := strconv.ParseFloat(tokens[i], 64)
			return uint8(math.Round(255 * share))
		}
		for i := 3; i < len(tokens); i++ {
			switch {
			case tokens[i] == "rg":
				fill = color.RGBA{channel(i - 3), channel(i - 2), channel(i - 1), 255}
			case tokens[i] == "f" && tokens[i-1] == "re":
				rectangles[fill]++
			}
		}
	}
	return rectangles
}

func TestPrintingHasEveryBand(t *testing.T) {
	stoppedEarly := pods(60)
	stoppedEarly.End = second(110)
	p := open(t, databases(), stoppedEarly)
	picture := p.screenshot("before-printing")
	colours := map[string]color.Color{}
	for _, class := range []string{".false", ".unknown", ".phase0", ".phase1"} {
		colours[class] = colorAt(picture, p.middle("footer "+class))
	}
	hasEveryBand := func(name string) {
		t.Helper()
		rectangles := p.printed(name)
		for class, colour := range colours {
			assert.Equal(t, p.count(".track "+class), rectangles[colour], "%s in %s", class, name)
		}
		assert.Equal(t, 60, rectangles[color.RGBA{0x80, 0x90, 0xa0, 255}], "lanes that are shaded as not observed in %s", name)
		assert.Equal(t, 1, p.count("#chart .unobserved"), "after %s", name)
	}
	hasEveryBand("print-compact")

	p.click(p.middle("#compact"))
	p.setScheme("dark")
	p.drag(p.at(".track", 40), p.at(".track", 60))
	eval[bool](p, `$("#viewport").scrollTop = 500; true`)
	p.settle()
	p.click(point{900, 400})
	hasEveryBand("print-expanded-dark-zoomed-and-scrolled")
	p.shows(40, 60, "printing leaves the window as it was")
	assert.InDelta(t, 500, eval[float64](p, `$("#viewport").scrollTop`), 1)
}

func TestForcedColoursKeepTheBands(t *testing.T) {
	p := open(t, databases())
	band := p.at(".track", 90)
	want := colorAt(p.screenshot("own-colours"), band)
	p.setMediaFeature("forced-colors", "active")
	assert.Equal(t, want, colorAt(p.screenshot("forced-colours"), band))
}
