package export

import (
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/generators/model"
	"github.com/waiter-gen/waiter-gen/internal/rule"
)

// dialect spells tests of JSON in a target's language.
type dialect interface {
	words() words
	quote(text string) string
	// getOr is the value at a place, or fallback if that is missing.
	getOr(at place, fallback string) string
	// operand is a scalar's value for comparing with another field's.
	operand(at place) string
	isOneOf(at place, literals ...string) test
	// isEmpty is for a list, a map or a quantity. It reports false if the language cannot tell.
	isEmpty(at place) (test, bool)
	// some and every test the values of a list or a map.
	some(at place, variable string, holds test) test
	every(at place, variable string, holds test) test
	// statusIsCurrent tests that status.observedGeneration is unset or not behind.
	statusIsCurrent() test
	// conditionIsCurrent tests the same of a condition, or of the status if the condition does not say.
	conditionIsCurrent(observedGeneration place) test
}

// words are a language's keywords and limits.
type words struct {
	target                       string
	and, or, not, notEqual, null string
	// generation is the generation that a current status has observed.
	generation string
	// maxInteger is the largest that the language holds exactly.
	maxInteger int64
}

// place is a path from a variable, or from the object if variable is empty.
type place struct {
	variable string
	steps    []string
	model.JSONType
	// required says that the API promises a value here.
	required bool
}

func (p place) step(name string, t model.JSONType) place {
	return place{variable: p.variable, steps: append(slices.Clip(p.steps), name), JSONType: t}
}

// field is the place of a struct's field, and reports whether the type has it.
func (p place) field(name string) (place, bool) {
	t, ok := model.JSONType{}, false
	if p.Shape == rule.Struct {
		t, ok = p.Field(name)
	}
	return p.step(name, t), ok
}

// test is a boolean expression. It carries its opposite, so that a negation reads as a person would write it.
type test struct {
	text, opposite string
	// isCompound says that both texts need parentheses beside another operator. Then isAny tells an "or" from an "and".
	isCompound, isAny bool
}

var (
	always = test{text: "true", opposite: "false"}
	never  = not(always)
)

func not(t test) test { return test{t.opposite, t.text, t.isCompound, t.isCompound && !t.isAny} }

// call is a test that needs no parentheses after a "not".
func (w words) call(text string) test { return test{text: text, opposite: w.not + text} }

func (w words) compare(left string, operator rule.Operator, right string) test {
	equal := test{text: left + " == " + right, opposite: left + " " + w.notEqual + " " + right}
	switch operator {
	case rule.Equal:
		return equal
	case rule.NotEqual:
		return not(equal)
	case rule.AtLeast:
		return test{text: left + " >= " + right, opposite: left + " < " + right}
	default:
		return test{text: left + " <= " + right, opposite: left + " > " + right}
	}
}

func (w words) any(tests ...test) test {
	opposites := make([]test, len(tests))
	for i, t := range tests {
		opposites[i] = not(t)
	}
	return not(w.all(opposites...))
}

// all leaves out repeats, and tests that always hold.
func (w words) all(tests ...test) test {
	var texts, opposites []string
	only := always
	for i, t := range tests {
		if t == never {
			return never
		}
		if t == always || slices.Contains(tests[:i], t) {
			continue
		}
		only = t
		if t.isAny {
			t.text, t.opposite = parenthesize(t.text), parenthesize(t.opposite)
		}
		texts, opposites = append(texts, t.text), append(opposites, t.opposite)
	}
	if len(texts) < 2 {
		return only
	}
	return test{text: join(w.and, texts), opposite: join(w.or, opposites), isCompound: true}
}

func join(operator string, texts []string) string {
	if line := strings.Join(texts, " "+operator+" "); isShort(line) {
		return line
	}
	return strings.Join(texts, "\n"+operator+" ")
}

func parenthesize(text string) string { return "(" + hang(text) + ")" }

// hang indents every line but the first.
func hang(text string) string { return strings.ReplaceAll(text, "\n", "\n  ") }

// enclose puts a test between two texts, on lines of its own if it is long.
func enclose(before string, t test, after string) string {
	if line := before + " " + t.text + after; isShort(line) {
		return line
	}
	return before + hang("\n"+t.text) + after
}

const lineWidth = 110

func isShort(text string) bool { return len(text) <= lineWidth && !strings.Contains(text, "\n") }
