package readiness

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/waiter-gen/waiter-gen/internal/rule"
)

func TestReadyThroughAnUpdateABadEditAndItsRevert(t *testing.T) {
	content, err := os.ReadFile("testdata/moments.txt")
	if err != nil {
		t.Fatal(err)
	}
	for story := range strings.SplitSeq(strings.ReplaceAll(string(content), "\r\n", "\n"), "\n\n") {
		lines := slices.DeleteFunc(strings.Split(story, "\n"), func(line string) bool { return line == "" || line[0] == '#' })
		if len(lines) > 0 {
			t.Run(lines[0], func(t *testing.T) { testStory(t, lines[0], lines[1:]) })
		}
	}
}

func testStory(t *testing.T, heading string, lines []string) {
	t.Helper()
	group, kind, _ := strings.Cut(heading, " ")
	var moments []string
	last := map[string]string{}
	for _, line := range lines {
		words := strings.Fields(line)
		moment, want := words[0], words[1]
		moments = append(moments, moment)
		last[moment] = want
		if want == "early" {
			want = "ready"
			if len(rule.Lookup(group, kind).API.Limits) == 0 {
				t.Error("it can pass early, and its API has no limit line")
			}
		}
		obj := fromYAML(t, "{metadata: {generation: "+words[2]+"}, "+strings.Join(words[3:], " ")+"}")
		obj.SetAPIVersion(group + "/v1")
		obj.SetKind(kind)
		if got := ReadyOfAnyKind(obj); outcomeName(got) != want {
			t.Errorf("%s\ngot %s (%s)", line, outcomeName(got), got.Reason)
		}
	}
	if !slices.Equal(slices.Compact(moments), []string{"create", "update", "break", "revert"}) {
		t.Errorf("want the four moments in order, got %v", moments)
	}
	if last["create"] != "ready" || last["update"] != "ready" || last["break"] == "ready" || last["revert"] != "ready" {
		t.Errorf("every moment but the bad edit must end ready, got %v", last)
	}
}
