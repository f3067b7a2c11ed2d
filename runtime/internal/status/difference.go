package status

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

// Difference lists what a reader would care about between two versions of an object. For the first
// version, before is the zero View.
func Difference(before, after View) []string {
	var changes []string
	old := before.Object
	if old != nil && after.Object.GetGeneration() != old.GetGeneration() {
		changes = append(changes, fmt.Sprint("generation ", after.Object.GetGeneration()))
	}
	if after.Object.GetDeletionTimestamp() != nil && (old == nil || old.GetDeletionTimestamp() == nil) {
		changes = append(changes, "terminating")
	}
	if after.Phase != before.Phase {
		changes = append(changes, "phase "+cmp.Or(after.Phase, "unset"))
	}
	for _, c := range after.Conditions {
		if before.Lacks(c) {
			changes = append(changes, strings.TrimSuffix(fmt.Sprintf("%s=%s (%s)", c.Type, c.Status, c.Reason), " ()"))
		}
	}
	for _, c := range before.Conditions {
		if after.Condition(c.Type) == nil {
			changes = append(changes, c.Type+" removed")
		}
	}
	return changes
}

// Lacks reports whether the status has no condition with the type, status and reason of c.
func (s Summary) Lacks(c metav1.Condition) bool {
	was := s.Condition(c.Type)
	return was == nil || was.Status != c.Status || was.Reason != c.Reason
}

// ChangedFields names the fields of a status that differ, apart from those that a View holds. It gives
// the new value of a number or a boolean, but no text, which might be a credential.
func ChangedFields(before, after object.Object) []string {
	if object.IsSecret(after) {
		return nil
	}
	return appendChanges(nil, "status", otherFields(before), otherFields(after))
}

// ChangedElsewhere names what differs outside the status and the generation. It gives no value, and for a Secret no key.
func ChangedElsewhere(before, after object.Object) []string {
	var changes []string
	for _, part := range []struct {
		name          string
		before, after map[string]string
	}{{"annotation", before.GetAnnotations(), after.GetAnnotations()}, {"label", before.GetLabels(), after.GetLabels()}} {
		for _, key := range keysOf(part.before, part.after) {
			was, had := part.before[key]
			if is, has := part.after[key]; was == is && had == has {
				continue
			} else if object.IsSecret(after) {
				key = "(withheld for a Secret)"
			}
			changes = append(changes, part.name+" "+key+" changed")
		}
	}
	was, is := topLevelOf(before), topLevelOf(after)
	for _, name := range keysOf(was, is) {
		if !reflect.DeepEqual(was[name], is[name]) && (name != "spec" || before.GetGeneration() == after.GetGeneration()) {
			changes = append(changes, name+" changed")
		}
	}
	return slices.Compact(changes)
}

func topLevelOf(obj object.Object) map[string]any {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(obj) // One that does not convert has no parts.
	parts := map[string]any{"finalizers": obj.GetFinalizers(), "ownerReferences": obj.GetOwnerReferences()}
	for name, value := range content {
		if name != "metadata" && name != "status" && name != "apiVersion" && name != "kind" {
			parts[name] = value
		}
	}
	return parts
}

func keysOf[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// isInView takes a field's name in Go or in JSON.
func isInView(name string) bool {
	return strings.EqualFold(name, "observedGeneration") || strings.EqualFold(name, "phase") || strings.EqualFold(name, "conditions")
}

// otherFields returns a copy of the status as JSON, so that typed and unstructured objects read alike.
func otherFields(obj object.Object) map[string]any {
	var fields map[string]any
	if status := field.ToJSON(field.Lookup(obj, "status")); status.IsValid() {
		fields, _ = status.Interface().(map[string]any)
	}
	maps.DeleteFunc(fields, func(name string, _ any) bool { return isInView(name) })
	return fields
}

func appendChanges(changes []string, path string, before, after any) []string {
	if reflect.DeepEqual(before, after) {
		return changes
	}
	switch after := after.(type) {
	case nil:
		return append(changes, path+" unset")
	case bool, int64, float64:
		return append(changes, fmt.Sprint(path, " ", after))
	case map[string]any:
		if before, ok := before.(map[string]any); ok {
			for _, name := range keysOf(before, after) {
				changes = appendChanges(changes, path+"."+name, before[name], after[name])
			}
			return changes
		}
	case []any:
		if before, ok := before.([]any); ok && len(before) == len(after) {
			for i := range after {
				changes = appendChanges(changes, fmt.Sprintf("%s[%d]", path, i), before[i], after[i])
			}
			return changes
		}
	}
	return append(changes, path+" changed")
}
