package export

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/waiter-gen/waiter-gen/internal/rule"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

// TestCatalogueRulesAgree declares each entry's terms as the Ready state of a type with the fields that they name. A
// marker has no keywords, so those are no part of it.
func TestCatalogueRulesAgree(t *testing.T) {
	var rules []string
	var shapes []*shape
	for _, entry := range rule.Catalogue() {
		if entry.Method != rule.ByTerms || slices.Contains(rules, entry.Text) {
			continue
		}
		parsed, mistake := rule.Parse(entry.Text)
		require.Nil(t, mistake)
		root := &shape{}
		root.field("status").field("observedGeneration").note(int64(2))
		root.learn(slices.Concat(parsed.When, parsed.FailWhen), root.field("status"))
		rules = append(rules, entry.Text)
		shapes = append(shapes, root)
	}
	exports := exportKinds(t, rules, func(i int) string {
		return "struct {\nmetav1.ObjectMeta `json:\"metadata\"`\n" + shapes[i].goFields() + "}"
	}, true)

	forEach(t, exports, func(t *testing.T, i int, c check, r random) {
		isReady := waiter.ObjectInState[*unstructured.Unstructured]("Ready", c.rule)
		// Few objects meet a long rule, so Go sifts many, and the targets get some of each outcome.
		seen := map[outcome]int{}
		isCovered := func() bool { return seen[ready] > 0 && seen[pending] > 0 && (seen[failed] > 0 || c.flux.Failed == "") }
		for n := 0; n < 40 || n < 50_000 && !isCovered(); n++ {
			r.odd = n < 40 && n%2 == 0
			obj := shapes[i].value(r).(map[string]any)
			for name, field := range shapes[i].fields {
				if obj[name] == nil && !r.odd {
					obj[name] = field.leastValue(r)
				}
			}
			data := r.complete(t, obj)
			want := inGo(t, isReady, &unstructured.Unstructured{}, data)
			if !r.odd {
				seen[want]++
			}
			if seen[want] <= 5 {
				r.compare(t, c, want, data)
			}
		}
		if !isCovered() {
			t.Errorf("the objects for %s missed an outcome: %v", c.rule, seen)
		}
	})
	t.Logf("%d distinct rules", len(rules))
}

// shape is what a rule shows of a type. Its values avoid those that Go reads differently when typed and unstructured.
type shape struct {
	fields map[string]*shape
	// elem is set for a list, or with keys for a map.
	elem *shape
	keys []string
	// literals are those that a scalar is compared with.
	literals                []any
	conditionTypes, reasons []string
}

func (s *shape) field(name string) *shape {
	if s.fields == nil {
		s.fields = map[string]*shape{}
	}
	if s.fields[name] == nil {
		s.fields[name] = &shape{}
	}
	return s.fields[name]
}

func (s *shape) entry() *shape {
	if s.elem == nil {
		s.elem = &shape{}
	}
	return s.elem
}

func (s *shape) note(literal any) { s.literals = append(s.literals, literal) }

func (s *shape) at(path *rule.Path) *shape {
	for _, step := range path.Steps {
		if step.Key {
			s.keys = append(s.keys, step.Text)
			s = s.entry()
		} else {
			s = s.field(step.Text)
		}
	}
	return s
}

func (s *shape) learn(terms []rule.Term, holder *shape) {
	for _, term := range terms {
		switch {
		case term.Form == rule.Condition:
			list := holder.field("conditions")
			list.conditionTypes = append(list.conditionTypes, term.Type.Text)
			for _, reason := range term.Reasons {
				list.reasons = append(list.reasons, reason.Text)
			}
		case term.Form == rule.Field:
			field := s.at(term.Path)
			if term.Other != nil {
				var common any = int64(2)
				if term.Other.Steps[len(term.Other.Steps)-1].Key { // It is a label or an annotation.
					common = "2"
				}
				field.note(common)
				s.at(term.Other).note(common)
			}
			for _, word := range term.Values {
				if n, err := strconv.ParseInt(word.Source, 10, 64); err == nil {
					field.note(n)
				} else if word.Source == "true" || word.Source == "false" {
					field.note(word.Source == "true")
				} else {
					field.note(word.Text)
				}
			}
		case term.Path == nil:
			s.learn(term.Terms, holder)
		default:
			entry := s.at(term.Path).entry()
			entry.learn(term.Terms, entry)
		}
	}
}

// scalar is a value of a scalar's type, which is string unless every literal says otherwise.
func (s *shape) scalar() any {
	if len(s.literals) == 0 || slices.ContainsFunc(s.literals, func(l any) bool { _, ok := l.(string); return ok }) {
		return ""
	}
	return s.literals[0]
}

// leastValue is as near to absent as a field can be. A struct keeps its numbers.
func (s *shape) leastValue(r random) any {
	switch {
	case s.fields != nil:
		return s.value(r)
	case s.keys != nil:
		return map[string]any{}
	case s.elem != nil:
		return []any{}
	default:
		return s.scalar()
	}
}

func (s *shape) goFields() string {
	var out strings.Builder
	for i, name := range slices.Sorted(maps.Keys(s.fields)) {
		if name != "metadata" {
			fmt.Fprintf(&out, "F%d %s `json:%q`\n", i, s.fields[name].goType(), name)
		}
	}
	return out.String()
}

func (s *shape) goType() string {
	switch {
	case s.conditionTypes != nil && s.elem != nil:
		return "[]struct {\nmetav1.Condition\n" + s.elem.goFields() + "}"
	case s.conditionTypes != nil:
		return "[]metav1.Condition"
	case s.keys != nil:
		return "map[string]" + s.elem.goType()
	case s.elem != nil:
		return "[]" + s.elem.goType()
	case s.fields != nil:
		return "*struct {\nOther string `json:\"other\"`\n" + s.goFields() + "}"
	default:
		return fmt.Sprintf("%T", s.scalar())
	}
}

func (s *shape) value(r random) any {
	switch {
	case s.conditionTypes != nil:
		return s.conditions(r)
	case s.keys != nil:
		return map[string]any{pick(r, append(s.keys, "other")...): s.elem.value(r)}
	case s.elem != nil:
		list := make([]any, r.IntN(3))
		for i := range list {
			list[i] = s.elem.value(r)
		}
		return list
	case s.fields != nil:
		obj := map[string]any{"other": "set"}
		for _, name := range slices.Sorted(maps.Keys(s.fields)) {
			if _, isNumber := s.fields[name].scalar().(int64); isNumber || !r.oneIn(6) {
				obj[name] = s.fields[name].value(r)
			}
		}
		return obj
	}
	switch s.scalar().(type) {
	case int64:
		return pick(r, append(s.literals, s.literals[0], 0, 1)...)
	case bool:
		return r.oneIn(2)
	default:
		return fmt.Sprint(pick(r, append(s.literals, "", "other")...))
	}
}

// conditions also gives each the fields that the rule reads through all(…) or any(…).
func (s *shape) conditions(r random) []any {
	list := []any{}
	reasons := slices.Concat(s.reasons, []string{"Other"})
	if r.oneIn(3) {
		list = r.conditions(s.conditionTypes, reasons, false)
	} else {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(s.conditionTypes))) {
			if !r.oneIn(5) {
				list = append(list, map[string]any{"type": name, "status": pick(r, "True", "True", "False"), "reason": pick(r, reasons...)})
			}
		}
	}
	if s.elem == nil {
		return list
	}
	for i, condition := range list {
		entry := s.elem.value(r).(map[string]any)
		maps.Copy(entry, condition.(map[string]any))
		list[i] = entry
	}
	if entry := s.elem.value(r).(map[string]any); !slices.Contains(s.conditionTypes, fmt.Sprint(entry["type"])) {
		list = append(list, entry)
	}
	return list
}
