// Package mergepatch makes a JSON merge patch of a change that was made through a Go type, which may lack
// some of the object's fields.
//
// A merge patch replaces a list whole. The usual difference of two typed objects therefore loses what the
// type lacks in every entry of a list that changes. Here such a list is rebuilt from the stored entries.
package mergepatch

import (
	"maps"
	"reflect"
	"slices"
)

// Between returns the patch that changes stored as before was changed into after. before is what the Go type
// keeps of stored. The patch is empty if nothing has changed.
func Between(stored, before, after map[string]any) map[string]any {
	patch := map[string]any{}
	for key, was := range before {
		if after[key] == nil && was != nil {
			patch[key] = nil
		}
	}
	for key, is := range after {
		if is == nil || reflect.DeepEqual(is, before[key]) {
			continue
		}
		if storedMap, wasMap, isMap, ok := allOf[map[string]any](stored[key], before[key], is); ok {
			patch[key] = Between(storedMap, wasMap, isMap)
		} else {
			patch[key] = rebuild(stored[key], before[key], is)
		}
	}
	return patch
}

func allOf[T map[string]any | []any](a, b, c any) (x, y, z T, ok bool) {
	x, okA := a.(T)
	y, okB := b.(T)
	z, okC := c.(T)
	return x, y, z, okA && okB && okC
}

// rebuild returns after, with whatever stored has that before does not.
func rebuild(stored, before, after any) any {
	if storedMap, was, is, ok := allOf[map[string]any](stored, before, after); ok {
		rebuilt := maps.Clone(storedMap)
		for key := range Between(storedMap, was, is) {
			if rebuilt[key] = rebuild(storedMap[key], was[key], is[key]); rebuilt[key] == nil {
				delete(rebuilt, key)
			}
		}
		return rebuilt
	}
	if storedList, was, is, ok := allOf[[]any](stored, before, after); ok && len(storedList) == len(was) {
		rebuilt := slices.Clone(is)
		for i, origin := range origins(was, is) {
			if origin >= 0 {
				rebuilt[i] = rebuild(storedList[origin], was[origin], is[i])
			}
		}
		return rebuilt
	}
	return after
}

// listKeys are the fields by which Kubernetes' conventions name an entry of a list.
var listKeys = []string{"name", "type", "key", "uid", "mountPath", "containerPort", "port", "ip"}

func keyOf(entry any) any {
	fields, _ := entry.(map[string]any)
	for _, key := range listKeys {
		if fields[key] != nil {
			return fields[key]
		}
	}
	return nil
}

// origins returns, for each entry of after, the index in before that it comes from, or -1 for a new one.
func origins(before, after []any) []int {
	from := slices.Repeat([]int{-1}, len(after))
	taken := make([]bool, len(before))
	for _, isSame := range []func(b, a int) bool{
		func(b, a int) bool { return a == b && reflect.DeepEqual(before[b], after[a]) },
		func(b, a int) bool { return reflect.DeepEqual(before[b], after[a]) },
		func(b, a int) bool {
			return keyOf(after[a]) != nil && reflect.DeepEqual(keyOf(before[b]), keyOf(after[a]))
		},
		// An entry without a name that has changed in place.
		func(b, a int) bool { return keyOf(after[a]) == nil && keyOf(before[b]) == nil && a == b },
	} {
		for a := range after {
			for b := 0; b < len(before) && from[a] < 0; b++ {
				if !taken[b] && isSame(b, a) {
					from[a] = b
					taken[b] = true
				}
			}
		}
	}
	return from
}
