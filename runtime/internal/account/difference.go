package account

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

// difference is one field in which two versions differ.
type difference struct {
	// path has a map's keys, and a list's entries as "[name]" or "[0]".
	path          []string
	before, after any
	// words, if set, says it better than the path and the values do.
	words string
}

// differences returns what a reader would care about, with the most telling first.
func differences(before, after object) []difference {
	found := appendDifferences(nil, nil, before.Object, after.Object)
	was, is := status.Read(before), status.Read(after)
	was.Object = after // Generation and deletion are among the fields.
	summary := status.Difference(was, is)
	var told []difference
	for _, words := range summary {
		field := "conditions"
		if strings.HasPrefix(words, "phase ") {
			field = "phase"
		}
		told = append(told, difference{path: []string{"status", field}, after: words, words: words})
	}
	if observed := is.NewestObserved(); observed != was.NewestObserved() {
		told = append(told, difference{path: []string{"status", "observedGeneration"}, after: observed, words: fmt.Sprint("observed ", observed)})
	}
	hasTold := func(field string) bool {
		return slices.ContainsFunc(told, func(d difference) bool { return d.path[1] == field })
	}
	isTold := map[string]bool{"phase": hasTold("phase"), "conditions": hasTold("conditions"), "observedGeneration": hasTold("observedGeneration")}
	for _, d := range found {
		switch {
		case d.isAt("metadata", "deletionTimestamp") && d.before == nil:
			d.words = "terminating"
		case d.isAt("metadata", "generation"):
			d.words = fmt.Sprint("generation ", d.after)
		case d.path[0] == "status" && len(d.path) > 1 && (isTold[d.path[1]] || d.path[1] == "conditions" && isTold[last(d.path)]):
			continue
		}
		told = append(told, d)
	}
	slices.SortStableFunc(told, func(a, b difference) int { return a.rank() - b.rank() })
	return told
}

func (d difference) isAt(path ...string) bool {
	return len(d.path) >= len(path) && slices.Equal(d.path[:len(path)], path)
}

// isOfSpec also takes what stands in for a spec, such as a ConfigMap's data.
func (d difference) isOfSpec() bool { return !d.isAt("metadata") && !d.isAt("status") }

// rank is lower for what tells more.
func (d difference) rank() int {
	switch {
	case d.words == "terminating":
		return 0
	case d.isAt("metadata", "generation"):
		return 7
	case d.words != "":
		return 1
	case d.isTime():
		return 10
	case d.before == nil && isZero(d.after):
		return 9
	case slices.Contains(d.path, "annotations"):
		return 6
	case slices.Contains(d.path, "metadata"):
		return 4
	case last(d.path) == "message":
		return 5
	case d.isAt("status"):
		return 3
	default:
		return 2
	}
}

// isNoise is true of what a status has from its start.
func (d difference) isNoise() bool {
	return d.isAt("status") && d.words == "" && d.before == nil && (isEmptyValue(d.after) || last(d.path) == "qosClass")
}

func (d difference) isTime() bool {
	value, _ := d.after.(string)
	_, err := time.Parse(time.RFC3339, value)
	return err == nil
}

func isZero(value any) bool { return value == nil || reflect.ValueOf(value).IsZero() }

// bookkeeping has the fields of metadata that change with every write, or along with another.
var bookkeeping = []string{"resourceVersion", "managedFields", "deletionGracePeriodSeconds"}

func appendDifferences(found []difference, path []string, before, after any) []difference {
	if len(path) == 2 && path[0] == "metadata" && slices.Contains(bookkeeping, path[1]) || reflect.DeepEqual(before, after) {
		return found
	}
	oldMembers, wasComposite := membersOf(before)
	members, isComposite := membersOf(after)
	switch {
	case (wasComposite || before == nil) && (isComposite || after == nil) && len(oldMembers)+len(members) == 0:
		if _, isMap := after.(map[string]any); !isMap || len(path) < 2 { // An empty map may mean something, as emptyDir does.
			return found
		}
	case wasComposite && isComposite, before == nil && isComposite, wasComposite && after == nil && len(path) <= 2:
		keys := slices.AppendSeq(slices.Collect(maps.Keys(oldMembers)), maps.Keys(members))
		slices.Sort(keys)
		count := len(found)
		for _, key := range slices.Compact(keys) {
			found = appendDifferences(found, append(slices.Clip(path), key), oldMembers[key], members[key])
		}
		if _, isList := before.([]any); isList && len(found) == count {
			return append(found, difference{path: path, after: after, words: describePath(path) + " reordered"})
		}
		return found
	}
	return append(found, difference{path: path, before: before, after: after})
}

// membersOf returns the members of a map, or of a list of maps: by name if each has its own, else by place.
// A list of plain values reads better whole.
func membersOf(value any) (members map[string]any, ok bool) {
	list, isList := value.([]any)
	if !isList {
		members, ok = value.(map[string]any)
		return members, ok
	}
	byName, byPlace := map[string]any{}, map[string]any{}
	for i, item := range list {
		entry, isMap := item.(map[string]any)
		if !isMap {
			return nil, false
		}
		byPlace["["+strconv.Itoa(i)+"]"] = entry
		for _, key := range []string{"name", "type"} {
			if name, isText := entry[key].(string); isText && name != "" {
				rest := maps.Clone(entry)
				if len(rest) > 1 {
					delete(rest, key)
				}
				byName["["+name+"]"] = rest
				break
			}
		}
	}
	if len(byName) == len(list) {
		return byName, true
	}
	return byPlace, true
}

// describeDifferences puts each into words. A field that follows its sibling has only its last name, as in
// "spec.selector.app=db, .tier=gold".
func describeDifferences(differences []difference) []string {
	var words []string
	var parent []string
	for _, d := range differences {
		switch {
		case d.isNoise():
			continue
		case d.words != "":
			words, parent = append(words, d.words), nil
			continue
		case len(parent) > 1 && slices.Equal(parent, d.path[:len(d.path)-1]):
			words = append(words, describePath([]string{"", last(d.path)})+d.describeValues())
		default:
			words = append(words, describePath(d.path)+d.describeValues())
		}
		parent = d.path[:len(d.path)-1]
	}
	return words
}

func (d difference) describeValues() string {
	before, after := describeValue(d.before), describeValue(d.after)
	switch {
	case d.after == nil && len(before) < 30:
		return " " + before + " → unset"
	case d.after == nil:
		return " removed"
	case d.before == nil && d.isTime():
		return " set"
	case d.before == nil:
		return "=" + after
	case d.isTime() || before == after:
		return " changed"
	default:
		return " " + before + " → " + after
	}
}

// describePath leaves out the middle of a long path, since the end says the most. It keeps the names of list entries.
func describePath(path []string) string {
	join := func(path []string) string { return strings.ReplaceAll(strings.Join(path, "."), ".[", "[") }
	whole := join(path)
	if len(whole) <= 70 || len(path) <= 5 {
		return whole
	}
	entries := filter(path[1:len(path)-3], func(key string) bool { return strings.HasPrefix(key, "[") })
	return text.Join("…", path[0], strings.Join(entries, "…"), join(path[len(path)-3:]))
}

func describeValue(value any) string {
	const limit = 80
	if s, isText := value.(string); isText {
		if s == "" || strings.ContainsAny(s, " ,;") {
			return `"` + text.Line(s, limit) + `"`
		}
		return text.Line(s, limit)
	}
	compact, _ := json.Marshal(value) // It has come from JSON.
	return text.Line(string(compact), limit)
}
