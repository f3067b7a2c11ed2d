package readiness

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/waiter-gen/waiter-gen/internal/rule"
	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// tallyOfFindings combines findings as all or any does. One current finding can decide the whole:
// false for all, and true for any. Short of that, one that is stale leaves the whole undecided.
type tallyOfFindings struct {
	decisive bool
	result   finding
}

func newTally(isAny bool) tallyOfFindings {
	return tallyOfFindings{decisive: isAny, result: finding{holds: !isAny}}
}

// add reports whether the result is decided.
func (t *tallyOfFindings) add(f finding) bool {
	if f.holds == t.decisive && f.staleness.Kind == verdict.NoDoubt {
		t.result = f
		return true
	}
	if f.holds == t.decisive {
		t.result.holds = f.holds
	}
	if t.result.staleness.Kind == verdict.NoDoubt {
		t.result.staleness = f.staleness
	}
	return false
}

func combine[T test](in scope, tests []T, isAny bool) finding {
	tally := newTally(isAny)
	for _, t := range tests {
		if tally.add(t.evaluate(in)) {
			break
		}
	}
	return tally.result
}

func allOf[T test](in scope, tests []T) finding { return combine(in, tests, false) }

func anyOf[T test](in scope, tests []T) finding { return combine(in, tests, true) }

// explainEach joins the explanations of the tests that are unmet or, if unmet is false, that hold.
func explainEach[T test](in scope, tests []T, unmet bool, separator string) string {
	var reasons []string
	for _, t := range tests {
		if t.evaluate(in).holds == unmet {
			continue
		}
		if reason := t.explain(in, unmet); !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return strings.Join(reasons, separator)
}

// explainFirstMet explains the test that gave anyOf its result.
func explainFirstMet[T test](in scope, tests []T, result finding) string {
	for _, t := range tests {
		if f := t.evaluate(in); f.holds && (f.staleness.Kind == verdict.NoDoubt || result.staleness.Kind != verdict.NoDoubt) {
			return t.explain(in, false)
		}
	}
	return ""
}

// groupTest is all{…} or any{…}.
type groupTest struct {
	isAny bool
	tests []test
}

func (t *groupTest) evaluate(in scope) finding { return combine(in, t.tests, t.isAny) }

func (t *groupTest) explain(in scope, unmet bool) string {
	if t.isAny && unmet {
		return "none of [" + explainEach(in, t.tests, unmet, " | ") + "]"
	}
	return explainEach(in, t.tests, unmet, "; ")
}

// entriesTest is all(path){…} or any(path){…}.
type entriesTest struct {
	term       *rule.Term
	collection operand
	conditions *status.ConditionsReader
	tests      []test
}

func newEntriesTest(term *rule.Term, at place) *entriesTest {
	t := &entriesTest{term: term, collection: newOperand(term.Path, at)}
	inner := at
	inner.goType = t.collection.path.ElemType()
	inner.outer = cmp.Or(at.outer, term.Path)
	t.tests = inner.compile(term.Terms)
	if readsConditions(term.Terms) {
		t.conditions = status.NewConditionsReader(inner.goType)
	}
	return t
}

func readsConditions(terms []rule.Term) bool {
	return slices.ContainsFunc(terms, func(t rule.Term) bool {
		return t.Form == rule.Condition || t.Path == nil && readsConditions(t.Terms)
	})
}

// entries is a list, or a map with its keys in order.
type entries struct {
	value reflect.Value
	keys  []reflect.Value
	count int
}

func (t *entriesTest) entries(in scope) entries {
	switch value, _ := t.collection.path.Get(in.root); value.Kind() {
	case reflect.Slice, reflect.Array:
		return entries{value: value, count: value.Len()}
	case reflect.Map:
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		return entries{value: value, keys: keys, count: len(keys)}
	default:
		return entries{}
	}
}

func (t *entriesTest) enter(in scope, e entries, i int) scope {
	if e.keys != nil {
		in.root = e.value.MapIndex(e.keys[i])
	} else {
		in.root = e.value.Index(i)
	}
	if t.conditions != nil {
		in.Conditions = t.conditions.Read(in.root)
	}
	return in
}

func (t *entriesTest) evaluate(in scope) finding {
	e := t.entries(in)
	if e.count == 0 {
		return finding{staleness: t.collection.staleness(in)}
	}
	tally := newTally(t.term.Form == rule.Any)
	for i := range e.count {
		if tally.add(allOf(t.enter(in, e, i), t.tests)) {
			break
		}
	}
	return tally.result
}

// explain names the first entry that broke the term or, if it holds, met it.
func (t *entriesTest) explain(in scope, unmet bool) string {
	e := t.entries(in)
	if e.count == 0 {
		return t.collection.name + " has no entries, want " + t.term.String()
	}
	var first string
	like := 0
	for i := range e.count {
		entry := t.enter(in, e, i)
		if allOf(entry, t.tests).holds == unmet {
			continue
		}
		if like++; like == 1 {
			first = fmt.Sprintf("%s[%s]: %s", t.collection.name, t.label(entry, e, i), explainEach(entry, t.tests, unmet, "; "))
		}
	}
	switch {
	case unmet && t.term.Form == rule.Any && e.count > 1:
		return fmt.Sprintf("none of %d entries meets %s; %s", e.count, rule.Format(t.term.Terms), first)
	case unmet && like > 1:
		return fmt.Sprintf("%s (and %d more of %d entries)", first, like-1, e.count)
	default:
		return first
	}
}

// label is an entry's key, or its index with the name by which a reader would know it.
func (t *entriesTest) label(entry scope, e entries, i int) string {
	if e.keys != nil {
		return fmt.Sprint(e.keys[i])
	}
	for _, names := range [][]string{{"name"}, {"parentRef", "name"}, {"ancestorRef", "name"}, {"type"}} {
		path := field.Named(nil, field.AsGo, names...)
		if name, _ := path.Get(entry.root); name.Kind() == reflect.String && name.Len() > 0 && !t.collection.isSecret(entry) {
			return fmt.Sprintf("%d %s", i, name)
		}
	}
	return strconv.Itoa(i)
}
