package readiness

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/waiter-gen/waiter-gen/internal/rule"
	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// A check is the part of a catalogue entry that the rule language cannot say. It judges an object by the
// entry's terms and by its own test, and must not change the object.
type check func(obj *unstructured.Unstructured, terms *State) verdict.Verdict

var checks = map[rule.CodedCheck]check{
	rule.EveryParent:      everyParent,
	rule.EveryListener:    everyListener,
	rule.EveryPod:         also(everyPod),
	rule.ReadyOfTotal:     also(readyOfTotal),
	rule.SyncedGeneration: also(syncedGeneration),
	rule.ComparedToSpec:   also(comparedToSpec),
}

// withCheck reads a typed object as JSON, since this module cannot import the APIs that have checks.
func withCheck(c check, terms *State) func(object.Object) verdict.Verdict {
	return func(obj object.Object) verdict.Verdict {
		root := field.Root(obj)
		if root.Kind() != reflect.Map {
			root = field.ToJSON(root)
		}
		if !root.IsValid() {
			return verdict.NotYet("it cannot be read as JSON")
		}
		content, _ := root.Interface().(map[string]any)
		return c(&unstructured.Unstructured{Object: content}, terms)
	}
}

// also makes a check of a test that an object must pass once its terms hold.
func also(test func(*unstructured.Unstructured) verdict.Verdict) check {
	return func(obj *unstructured.Unstructured, terms *State) verdict.Verdict {
		if v := terms.Judge(obj); !v.Holds() {
			return v
		}
		return test(obj)
	}
}

func entriesAt(obj *unstructured.Unstructured, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
	list, _ := value.([]any)
	entries := make([]map[string]any, len(list))
	for i := range list {
		entries[i], _ = list[i].(map[string]any)
	}
	return entries
}

func textAt(obj *unstructured.Unstructured, path ...string) string {
	text, _, _ := unstructured.NestedString(obj.Object, path...)
	return text
}

// readyOfTotal is for an OpenTelemetryCollector, which counts its ready Pods only in a text such as "2/3".
func readyOfTotal(collector *unstructured.Unstructured) verdict.Verdict {
	text := textAt(collector, "status", "scale", "statusReplicas")
	if ready, total, _ := strings.Cut(text, "/"); ready != total {
		return verdict.NotYet(".status.scale.statusReplicas is %q, want every Pod ready", text)
	}
	return verdict.Yes()
}

// everyPod is for Gatekeeper, each of whose Pods reports the generation that it has loaded.
func everyPod(obj *unstructured.Unstructured) verdict.Verdict {
	for _, pod := range entriesAt(obj, "status", "byPod") {
		observed := status.GenerationIn(reflect.ValueOf(pod), "observedGeneration")
		if stale := stalenessAt(obj, observed); stale.Kind == verdict.StaleStatus {
			return verdict.NotYet("in .status.byPod, %v is behind", pod["id"]).Unless(stale)
		}
	}
	return verdict.Yes()
}

// syncedGeneration is for External Secrets, which records what it last synced as "<generation>-<hash of the metadata>".
func syncedGeneration(secret *unstructured.Unstructured) verdict.Verdict {
	prefix, _, _ := strings.Cut(textAt(secret, "status", "syncedResourceVersion"), "-")
	synced, err := strconv.ParseInt(prefix, 10, 64)
	if err != nil || isSyncedOnce(secret) {
		return verdict.Yes()
	}
	return verdict.Yes().Unless(stalenessAt(secret, synced))
}

// isSyncedOnce reports whether the controller ignores changes to the spec. It never does for a PushSecret, which
// alone has a selector.
func isSyncedOnce(secret *unstructured.Unstructured) bool {
	if _, isPush, _ := unstructured.NestedFieldNoCopy(secret.Object, "spec", "selector"); isPush {
		return false
	}
	policy := textAt(secret, "spec", "refreshPolicy")
	interval, err := time.ParseDuration(textAt(secret, "spec", "refreshInterval"))
	return policy == "CreatedOnce" || policy != "OnChange" && err == nil && interval <= 0
}

// stalenessAt judges a generation that an API keeps in a field of its own, as status.observedGeneration is judged.
func stalenessAt(obj *unstructured.Unstructured, observed int64) verdict.Doubt {
	view := status.View{Object: obj, Summary: status.Summary{ObservedGeneration: observed}}
	return view.Staleness()
}

// comparedToSpec is for an Argo CD Application, which records no generation, but copies what it compared into its status.
func comparedToSpec(app *unstructured.Unstructured) verdict.Verdict {
	if status.IsAsItStands(app) {
		return verdict.Yes()
	}
	sources := "source"
	if len(entriesAt(app, "spec", "sources")) > 0 {
		sources = "sources" // The controller then ignores the other.
	}
	for _, path := range [][]string{{sources}, {"destination", "server"}, {"destination", "name"}, {"destination", "namespace"}} {
		wanted, _, _ := unstructured.NestedFieldNoCopy(app.Object, append([]string{"spec"}, path...)...)
		compared, _, _ := unstructured.NestedFieldNoCopy(app.Object, append([]string{"status", "sync", "comparedTo"}, path...)...)
		if wanted := withoutZeros(wanted); wanted != nil && !reflect.DeepEqual(wanted, withoutZeros(compared)) {
			text := fmt.Sprintf("the status is stale (.status.sync.comparedTo.%[1]s is not .spec.%[1]s)", strings.Join(path, "."))
			return verdict.Doubt{Kind: verdict.StaleStatus, Text: text}.Verdict()
		}
	}
	return verdict.Yes()
}

// withoutZeros copies a JSON value without the empty fields that a user may write and a controller would omit.
func withoutZeros(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, member := range value {
			if member := withoutZeros(member); member != nil {
				kept[key] = member
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case []any:
		var kept []any
		for _, entry := range value {
			kept = append(kept, withoutZeros(entry))
		}
		if len(kept) > 0 {
			return kept
		}
	default:
		if isSet(reflect.ValueOf(value)) {
			return value
		}
	}
	return nil
}
