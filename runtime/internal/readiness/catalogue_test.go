package readiness

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/waiter-gen/waiter-gen/internal/rule"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// shortCondition is a condition as test objects may spell it: Ready=False(Reason)@2, where the reason
// and the observedGeneration are optional.
var shortCondition = regexp.MustCompile(`^([\w./-]+)=(\w+)(?:\((.*)\))?(?:@(\d+))?$`)

// fromYAML makes an object from flow YAML, with its conditions in either spelling.
func fromYAML(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	data, err := yaml.YAMLToJSONStrict([]byte(text))
	if err == nil {
		err = utiljson.Unmarshal(data, &obj.Object)
	}
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	expandConditions(obj.Object)
	return obj
}

func expandConditions(value any) {
	switch value := value.(type) {
	case []any:
		for _, entry := range value {
			expandConditions(entry)
		}
	case map[string]any:
		conditions, _ := value["conditions"].([]any)
		for i, c := range conditions {
			text, _ := c.(string)
			if match := shortCondition.FindStringSubmatch(text); match != nil {
				observed, _ := strconv.ParseInt(match[4], 10, 64)
				conditions[i] = map[string]any{"type": match[1], "status": match[2], "reason": match[3], "observedGeneration": observed}
			}
		}
		for _, entry := range value {
			expandConditions(entry)
		}
	}
}

func outcomeName(v verdict.Verdict) string {
	return [...]string{verdict.Holds: "ready", verdict.Pending: "pending", verdict.Undecided: "pending", verdict.Failed: "failed", verdict.Broken: "broken"}[v.Outcome]
}

// parseCatalogue ends the test if a rule does not parse, since judging an object by it would panic.
func parseCatalogue(t *testing.T) map[*rule.Entry]rule.Rule {
	t.Helper()
	rules := map[*rule.Entry]rule.Rule{}
	for _, entry := range rule.Catalogue() {
		if entry.Method != rule.ByTerms {
			continue
		}
		parsed, err := rule.Parse(entry.Text)
		if err != nil {
			t.Errorf("%s: %v", entryName(entry), err)
		}
		rules[entry] = parsed
	}
	if t.Failed() {
		t.FailNow()
	}
	return rules
}

func entryName(entry *rule.Entry) string {
	return entry.API.File + ".txt: " + entry.Group + " " + strings.Join(entry.Kinds, ",")
}

func TestCatalogue(t *testing.T) {
	rules := parseCatalogue(t)
	files, err := filepath.Glob("testdata/catalogue/*.txt")
	if err != nil {
		t.Fatal(err)
	}
	shown := map[*rule.Entry]map[string]bool{}
	for _, entry := range rule.Catalogue() {
		shown[entry] = map[string]bool{}
	}
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(content), "\n") {
			words := strings.Fields(line)
			if len(words) == 0 || strings.HasPrefix(line, "#") {
				continue
			}
			obj := fromYAML(t, strings.Join(words[3:], " "))
			obj.SetAPIVersion(strings.TrimPrefix(words[1]+"/v1", "core/"))
			obj.SetKind(words[2])
			if got := ReadyOfAnyKind(obj); outcomeName(got) != words[0] {
				t.Errorf("%s:%d: got %s (%s), want %s", file, i+1, outcomeName(got), got.Reason, words[0])
			}
			if outcomes := shown[rule.Lookup(obj.GroupVersionKind().Group, words[2])]; outcomes != nil {
				outcomes[words[0]] = true
			}
		}
	}

	for entry, parsed := range rules {
		if outcomes := shown[entry]; !outcomes["ready"] || !outcomes["pending"] || parsed.FailWhen != nil && !outcomes["failed"] {
			t.Errorf("%s needs a test object for each outcome, and has %v", entryName(entry), outcomes)
		}
	}
}

// An object that its controller has not seen must not pass, nor fail, on the absence of something.
func TestNoEntryDecidesWithoutEvidence(t *testing.T) {
	for entry := range parseCatalogue(t) {
		for _, status := range []string{"null", "{}", "{observedGeneration: 1}"} {
			obj := fromYAML(t, "{metadata: {generation: 2}, spec: {}, status: "+status+"}")
			obj.SetAPIVersion(strings.TrimPrefix(strings.Replace(entry.Group, "*", "some", 1)+"/v1", "/"))
			obj.SetKind(strings.Replace(entry.Kinds[0], "*", "Some", 1))
			// A rule may pass on the spec alone, as for a Service that needs no address, but it must say so in its terms.
			if got := outcomeName(ReadyOfAnyKind(obj)); got == "failed" || got == "ready" && (!entry.OptionalStatus || entry.OptionalStatusIf != "") && !strings.Contains(entry.Text, ".spec.") {
				t.Errorf("%s %s is %s with the status %s", entry.Group, entry.Kinds, got, status)
			}
		}
	}
}
