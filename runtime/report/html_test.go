package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

func pageOf(t *testing.T, timeline *Timeline) *html.Node {
	t.Helper()
	var out strings.Builder
	if err := timeline.WriteHTML(&out); err != nil {
		t.Fatal(err)
	}
	checkInert(t, strings.ReplaceAll(out.String(), "\r\n", "\n"))
	page, err := html.Parse(strings.NewReader(out.String()))
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func withClass(root *html.Node, class string) []*html.Node {
	var found []*html.Node
	for n := range root.Descendants() {
		if slices.Contains(strings.Fields(attribute(n, "class")), class) {
			found = append(found, n)
		}
	}
	return found
}

func content(root *html.Node) string {
	var parts []string
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			parts = append(parts, strings.TrimSpace(n.Data))
		}
	}
	return text.Join(" ", parts...)
}

func checkSelfContained(t *testing.T, page *html.Node) {
	t.Helper()
	external := regexp.MustCompile(`url\(|@import|https?:|NaN|Inf%|ZgotmplZ`)
	for n := range page.Descendants() {
		if link := attribute(n, "href") + attribute(n, "src"); link != "" && !strings.HasPrefix(link, "data:") {
			t.Errorf("<%s> loads %s", n.Data, link)
		}
		if found := external.FindString(n.Data + attribute(n, "style") + attribute(n, "class")); found != "" {
			t.Errorf("the page holds %q", found)
		}
	}
}

// The golden file holds what is drawn, and leaves the styling free to change.
func TestPageShapes(t *testing.T) {
	page := pageOf(t, NewTimeline(shop()...))
	checkSelfContained(t, page)

	var out strings.Builder
	for n := range page.Descendants() {
		switch {
		case n.Data == "h2", attribute(n, "class") == "names" && n.FirstChild != nil:
			fmt.Fprintln(&out, content(n))
		case attribute(n, "class") == "label":
			fmt.Fprintf(&out, "  label | %s | %q\n", attribute(n, "style"), content(n))
		case n.Data == "i" && attribute(n, "style") != "":
			fmt.Fprintf(&out, "  %s | %s | %q\n", attribute(n, "class"), attribute(n, "style"), attribute(n, "title"))
		}
	}
	checkGolden(t, "page-shapes", out.String())
}

func TestPageKeepsClusterTextAsText(t *testing.T) {
	structure := func(page *html.Node) []string {
		var elements []string
		for n := range page.Descendants() {
			if n.Type == html.ElementNode {
				elements = append(elements, n.Data+" ."+attribute(n, "class"))
				for _, a := range n.Attr {
					elements = append(elements, a.Key)
				}
			}
		}
		return elements
	}
	harmless := recordingOf("a", 0, 2, entry(1, waiter.Added, "a", "a", "a", condition("a", "a", "a", "a")))
	harmless.Gaps = hostileRecording().Gaps[:1:1]
	harmless.Gaps[0].Reason = "a"
	timeline := NewTimeline(hostileRecording())
	timeline.title = safeName(hostile)

	page := pageOf(t, timeline)
	if diff := cmp.Diff(structure(pageOf(t, NewTimeline(harmless))), structure(page)); diff != "" {
		t.Errorf("cluster text changed the page's structure (-harmless +hostile):\n%s", diff)
	}
	tip := attribute(withClass(page, "unknown")[0], "title")
	if !strings.Contains(tip, "<script>alert(1)</script>") || len(tip) > 2000 {
		t.Errorf("the tip should hold the text, bounded; got %q", tip)
	}
}

func TestLargePageIsCompleteAndCompact(t *testing.T) {
	page := pageOf(t, NewTimeline(largeRecording(200, 10_000)))
	lanes := withClass(page, "compact")
	marks := 0
	for _, lane := range lanes {
		marks += len(withClass(lane, "mark"))
	}
	if len(lanes) != 200 || marks != 10_000 {
		t.Errorf("got %d compact lanes and %d marks, want 200 and 10000", len(lanes), marks)
	}
}
