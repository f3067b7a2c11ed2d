package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/generators/model"
	"github.com/waiter-gen/waiter-gen/internal/rule"
)

// dialect is how a target's language spells tests of JSON.
type dialect struct {
	target, and, or, not, notEqual, null string
	// maxInteger is the largest that the language holds exactly.
	maxInteger int64
	// generation is what a current status has observed. The tests are of the status, and of a condition named c.
	generation                          string
	statusIsCurrent, conditionIsCurrent test
	// A format is empty if the language has no such test.
	someFormat, everyFormat, oneOfFormat, lowerFormat, nonZeroQuantityFormat string
	// conversions turn a null into an error, where it would otherwise differ from the zero that Go reads.
	conversions map[rule.Shape]string

	quote func(text string) string
	// getOr is the value at a place, or fallback if that is missing.
	getOr func(at place, fallback string) string
	// values and isEmpty are for a list or a map.
	values  func(at place) string
	isEmpty func(at place) test
}

// place is a path from a variable, or from the object if variable is empty.
type place struct {
	variable string
	steps    []string
	model.JSONType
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
func (d *dialect) call(text string) test { return test{text: text, opposite: d.not + text} }

func (d *dialect) compare(left string, operator rule.Operator, right string) test {
	equal := test{text: left + " == " + right, opposite: left + " " + d.notEqual + " " + right}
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

func (d *dialect) isOneOf(value string, literals ...string) test {
	if len(literals) > 1 && d.oneOfFormat != "" {
		text := fmt.Sprintf(d.oneOfFormat, value, strings.Join(literals, ", "))
		return test{text: text, opposite: d.not + "(" + text + ")"}
	}
	return d.any(each(literals, func(literal string) test { return d.compare(value, rule.Equal, literal) })...)
}

// quantify tests some or every value of a list or a map, on one line if that is short.
func (d *dialect) quantify(format string, at place, variable string, holds test) test {
	if line := fmt.Sprintf(strings.NewReplacer("\n  ", " ", "\n", " ").Replace(format), d.values(at), variable, holds.text); isShort(line) {
		return d.call(line)
	}
	return d.call(fmt.Sprintf(format, d.values(at), variable, hang(holds.text)))
}

func (d *dialect) any(tests ...test) test { return not(d.all(each(tests, not)...)) }

// all leaves out repeats, and tests that always hold.
func (d *dialect) all(tests ...test) test {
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
			t.text, t.opposite = "("+hang(t.text)+")", "("+hang(t.opposite)+")"
		}
		texts, opposites = append(texts, t.text), append(opposites, t.opposite)
	}
	if len(texts) < 2 {
		return only
	}
	return test{text: join(d.and, texts), opposite: join(d.or, opposites), isCompound: true}
}

func join(operator string, texts []string) string {
	if line := strings.Join(texts, " "+operator+" "); isShort(line) {
		return line
	}
	return strings.Join(texts, "\n"+operator+" ")
}

// hang indents every line but the first.
func hang(text string) string { return strings.ReplaceAll(text, "\n", "\n  ") }

func isShort(text string) bool { return len(text) <= 100 && !strings.Contains(text, "\n") }

func each[From, To any](values []From, convert func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}
