package export

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

// TestRandomRulesAgree asks for Go's answer on every ordinary object. On an odd one, a target may also wait.
func TestRandomRulesAgree(t *testing.T) {
	const objectsPerRule = 30
	r := random{Rand: rand.New(rand.NewPCG(15, 1))}
	rules := make([]string, 200)
	for i := range rules {
		rules[i] = "when=" + r.terms(reflect.TypeFor[Widget](), 0)
		if r.oneIn(2) {
			rules[i] += ",failWhen=" + r.terms(reflect.TypeFor[Widget](), 0)
		}
	}
	var mu sync.Mutex
	seen := map[outcome]int{}
	t.Cleanup(func() {
		t.Log(seen)
		if total := seen[ready] + seen[pending] + seen[failed]; total == len(rules)*objectsPerRule {
			require.Greater(t, min(seen[ready], seen[pending], seen[failed]), total/20, "the objects should reach every outcome often")
		}
	})
	forEach(t, exportWidgets(t, rules...), func(t *testing.T, _ int, c check, r random) {
		isReady := waiter.ObjectInState[*Widget]("Ready", c.rule)
		for n := range objectsPerRule {
			r.odd = n%2 == 0
			data := r.complete(t, r.object(reflect.TypeFor[Widget]()), "spec", "status", "extra")
			want := inGo(t, isReady, &Widget{}, data)
			mu.Lock()
			seen[want]++
			mu.Unlock()
			r.compare(t, c, want, data)
		}
	})
}

type random struct {
	*rand.Rand
	// odd allows what may make a target wait where Go decides: a null, a missing top-level field, a status.observedGeneration
	// that is not the generation, a repeated type in a list of conditions that allows it, and a list that is partly stamped.
	odd bool
}

func (r random) compare(t *testing.T, c check, want outcome, data []byte) {
	t.Helper()
	if r.odd {
		c.requireOutcomeOrWait(t, want, data)
	} else {
		c.requireOutcome(t, want, data)
	}
}

func (r random) oneIn(n int) bool { return r.IntN(n) == 0 }

func pick[T any](r random, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r random) text() string { return pick(r, "", "a", "a", "b", awkward) }

func (r random) key() string { return pick(r, "a", "a", "example.com/b", awkward) }

// jsonFields returns a struct's fields with Name set to that in JSON.
func jsonFields(t reflect.Type) (fields []reflect.StructField) {
	for f := range t.Fields() {
		switch f.Name, _, _ = strings.Cut(f.Tag.Get("json"), ","); {
		case f.Type == reflect.TypeFor[metav1.TypeMeta](), f.Name == "metadata":
		case f.Name == "":
			fields = append(fields, jsonFields(f.Type)...)
		default:
			fields = append(fields, f)
		}
	}
	return fields
}

func (r random) terms(root reflect.Type, depth int) string {
	terms := make([]string, pick(r, 1, 1, 2))
	for i := range terms {
		terms[i] = r.term(root, depth)
	}
	return "{" + strings.Join(terms, ",") + "}"
}

func (r random) term(root reflect.Type, depth int) string {
	if (root == reflect.TypeFor[Widget]() || root == reflect.TypeFor[Member]()) && r.oneIn(3) {
		return pick(r, "A", "B") + pick(r, "", "=False", "!=True", "!=False", "=True(X)", "=False(X|Y)")
	}
	if depth < 3 && r.oneIn(6) {
		return pick(r, "all", "any") + r.terms(root, depth+1)
	}
	path, t := r.path(root)
	switch kind := t.Kind(); {
	case (kind == reflect.Slice || kind == reflect.Map) && !r.oneIn(4):
		return pick(r, "all", "any") + "(" + path + ")" + r.terms(t.Elem(), depth+1)
	case kind == reflect.Slice, kind == reflect.Map, kind == reflect.Struct, r.oneIn(4):
		return pick(r, "", "!") + path
	}
	operator := pick(r, "=", "!=")
	if class(t) == reflect.Int {
		operator = pick(r, "=", "!=", ">=", "<=")
	}
	if other, otherType := r.path(root); class(otherType) == class(t) {
		return path + operator + other
	}
	literal := func() string {
		value := r.value(t)
		if text, ok := value.(string); ok {
			return strconv.Quote(text)
		}
		return fmt.Sprint(value)
	}
	if (operator == "=" || operator == "!=") && r.oneIn(3) {
		return path + operator + literal() + "|" + literal()
	}
	return path + operator + literal()
}

// class is the same for types that can be compared.
func class(t reflect.Type) reflect.Kind {
	if zero := reflect.Zero(t); zero.CanInt() || zero.CanUint() || zero.CanFloat() {
		return reflect.Int
	}
	return t.Kind()
}

// path returns a path that a term can end with, and its type without pointers.
func (r random) path(t reflect.Type) (string, reflect.Type) {
	path := ""
	for {
		isPointer := t.Kind() == reflect.Pointer
		if isPointer {
			t = t.Elem()
		}
		switch {
		case t.Kind() == reflect.Map && r.oneIn(2):
			path += "[" + strconv.Quote(r.key()) + "]"
			t = t.Elem()
		case t.Kind() != reflect.Struct, t == reflect.TypeFor[metav1.Time](), isPointer && r.oneIn(4):
			return "." + strings.TrimPrefix(path, "."), t
		default:
			// Argo CD cannot test a quantity.
			if f := pick(r, jsonFields(t)...); f.Name != "size" && f.Name != "conditions" {
				path += "." + f.Name
				t = f.Type
			}
		}
	}
}

// complete adds metadata to an object, makes it ordinary unless it may be odd, and returns its JSON.
func (r random) complete(t *testing.T, obj map[string]any, topLevel ...string) []byte {
	t.Helper()
	generation := pick(r, 1, 2, 2)
	if r.odd && r.oneIn(4) {
		generation = 0
	}
	metadata := map[string]any{"name": "gear", "generation": generation}
	if r.oneIn(20) {
		metadata["deletionTimestamp"] = "2026-01-01T00:00:00Z"
	}
	given, _ := obj["metadata"].(map[string]any)
	maps.Copy(metadata, given)
	obj["metadata"], obj["kind"] = metadata, "Widget"
	for _, name := range topLevel {
		if obj[name] == nil && !r.odd {
			obj[name] = map[string]any{}
		}
	}
	if status, _ := obj["status"].(map[string]any); status["observedGeneration"] != nil && !r.odd {
		status["observedGeneration"] = metadata["generation"]
	}
	data, err := json.Marshal(obj)
	require.NoError(t, err)
	return data
}

// object returns a struct's JSON, from full to empty, where fields may be missing, null or zero.
func (r random) object(t reflect.Type) map[string]any {
	obj := map[string]any{}
	sparse := r.oneIn(6)
	for _, f := range jsonFields(t) {
		switch {
		case sparse && !r.oneIn(12), r.oneIn(6):
		case r.odd && r.oneIn(12):
			obj[f.Name] = nil
		case f.Name == "conditions":
			obj[f.Name] = r.conditions([]string{"A", "A", "B", "C"}, []string{"X", "Y", ""}, f.Type.Elem() == reflect.TypeFor[MemberCondition]())
		default:
			obj[f.Name] = r.value(f.Type)
		}
	}
	return obj
}

// conditions keeps the promises of metav1.Condition, unless the type is custom: no type is repeated, and a status has one spelling.
func (r random) conditions(types, reasons []string, isCustom bool) []any {
	mayRepeat := r.odd && isCustom && r.oneIn(2)
	stamped, timed := r.oneIn(2), r.oneIn(2)
	var listed []string
	list := []any{}
	for range r.IntN(len(types) + 2) {
		name := pick(r, types...)
		if slices.Contains(listed, name) && !mayRepeat {
			continue
		}
		listed = append(listed, name)
		c := map[string]any{"type": name, "status": pick(r, "True", "True", "False", "Unknown"), "reason": pick(r, reasons...)}
		if r.odd && !mayRepeat {
			stamped = r.oneIn(2)
		}
		if stamped {
			c["observedGeneration"] = pick(r, 1, 1, 2, 2, 3)
		}
		if timed {
			c["lastTransitionTime"] = r.value(reflect.TypeFor[metav1.Time]())
		}
		if isCustom {
			c["lastUpdateTime"] = r.value(reflect.TypeFor[metav1.Time]())
			if r.oneIn(4) {
				c["status"] = pick(r, "true", "TRUE", "fAlse", "unknown", "", " true", "0true")
			}
		}
		list = append(list, c)
	}
	return list
}

func (r random) value(t reflect.Type) any {
	switch t {
	case reflect.TypeFor[metav1.Time]():
		return pick(r, "2025-12-31T23:59:59Z", "2026-01-01T00:00:00Z")
	case reflect.TypeFor[resource.Quantity]():
		return pick(r, "0", "1Gi")
	}
	switch t.Kind() {
	case reflect.Pointer:
		return r.value(t.Elem())
	case reflect.Struct:
		return r.object(t)
	case reflect.Slice:
		list := make([]any, r.IntN(3))
		for i := range list {
			list[i] = r.value(t.Elem())
		}
		return list
	case reflect.Map:
		entries := map[string]any{}
		for range r.IntN(3) {
			entries[r.key()] = r.value(t.Elem())
		}
		return entries
	case reflect.String:
		return r.text()
	case reflect.Bool:
		return r.oneIn(2)
	case reflect.Float64:
		return pick(r, -0.5, 0, 1, 1.5, 1e21)
	case reflect.Uint16:
		return r.IntN(3)
	default:
		return pick(r, -1, 0, 1, 2, 2)
	}
}
