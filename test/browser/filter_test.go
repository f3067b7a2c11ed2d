package browser

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFilterFindsWhatThePageShows(t *testing.T) {
	behind := ready("True", "Synced", "two  spaces")
	behind.ObservedGeneration = 1
	jobs := record("Job").see(0, "backup", "", behind)
	jobs.Entries[0].Generation = 2
	jobs.End = second(90)
	p := open(t, databases(), jobs)
	for text, want := range map[string]string{
		"False · NoQuorum":             "carts",
		`"False · NoQuorum"`:           "carts",
		`"false ·  diskfull"`:          "orders",
		`"Ready=Unknown (NodeLost)"`:   "orders",
		`"Gap: events may be missing"`: "carts orders",
		`"not observed"`:               "backup",
		"stale":                        "backup",
		`"two spaces"`:                 "backup",
	} {
		p.filter(text)
		assert.Equal(t, want, strings.ReplaceAll(strings.Join(p.texts(".name"), " "), "shop/", ""), text)
	}
}

func TestFilterSaysThatNothingMatches(t *testing.T) {
	p := open(t, databases(), pods(2))
	p.click(p.middle("#zoom-in"))
	p.filter("<b>carts DiskFull")
	p.screenshot("no-match")
	require.Equal(t, []string{"No object matches “<b>carts DiskFull”. Remove a word, or clear the filter."}, p.texts("#no-match"))
	notice := p.box("#no-match")
	assert.True(t, notice.Left >= 0 && notice.Right <= 1280 && notice.Bottom < 200, "the notice is at %v", notice)
	assert.Greater(t, eval[float64](p, `parseFloat(getComputedStyle($("#no-match")).fontSize)`), 13.0)
	p.filter("carts")
	assert.Empty(t, p.texts("#no-match"))
}
