package export

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/waiter-gen/waiter-gen/internal/rule"
)

const testAnother = "test another field or a condition"

// operand is a path in a term. JSON leaves out zeros and nil pointers alike, and only the Go type tells them apart.
type operand struct {
	place
	// reached tests that no pointer on the way is nil, and no key missing. mapReached leaves out the keys that end the path.
	reached, mapReached test
}

func (t *translator) follow(in scope, path *rule.Path) (operand, bool) {
	o := operand{place: in.root, reached: always}
	if in.depth > 0 && o.Pointer {
		o.reached = t.isPresent(o.place)
	}
	o.mapReached = o.reached
	for i, step := range path.Steps {
		if !t.isReadable(o.place, (&rule.Path{Steps: path.Steps[:i]}).String(), step.Offset) {
			return o, false
		}
		if step.Key {
			t.text(step.Word) // For its check.
			o.place = o.step(step.Text, o.Elem())
			o.Pointer, o.reached = true, t.isPresent(o.place)
			continue
		}
		if o.place, _ = o.field(step.Text); o.Pointer {
			o.reached = t.isPresent(o.place)
		}
		o.mapReached = o.reached
	}
	return o, true
}

func (t *translator) isReadable(at place, name string, offset int) bool {
	if at.Obstacle != "" {
		t.refuse(offset, testAnother, "%s %s", name, at.Obstacle)
	}
	return at.Obstacle == ""
}

func (t *translator) get(at place) string { return t.getOr(at, t.null) }

func (t *translator) isPresent(at place) test { return not(t.isOneOf(t.get(at), t.null)) }

func (t *translator) isZero(at place) test {
	if at.Shape == rule.List || at.Shape == rule.Map {
		return t.isEmpty(at)
	}
	return t.isOneOf(t.get(at), t.null, zero(at.Shape))
}

func (t *translator) fieldTerm(in scope, term rule.Term) claim {
	holds, excludesZero := t.fieldTest(in, term)
	t.checkVariable(in, term.Path, !excludesZero)
	t.checkVariable(in, term.Other, !excludesZero)
	c := claim{test: holds}
	if in.isInStatus(term.Path) || in.isInStatus(term.Other) {
		c.provisos, c.needsWritten = []test{t.isStatusCurrent()}, true
		c.showsWritten = excludesZero && len(term.Path.Steps) > 1 // A pointer to a status can be set while the status is empty.
	}
	return c
}

// fieldTest also reports whether the test is known to fail on a field that is zero or missing.
func (t *translator) fieldTest(in scope, term rule.Term) (holds test, excludesZero bool) {
	if term.Operator == rule.IsSet {
		return t.isSet(in, term.Path), true
	}
	if term.Operator == rule.IsUnset {
		return not(t.isSet(in, term.Path)), false
	}
	left, ok := t.comparable(in, term.Path)
	if !ok {
		return never, false
	}
	if term.Other != nil {
		right, _ := t.comparable(in, term.Other)
		return t.all(left.reached, right.reached, t.compare(t.converted(left.place), term.Operator, t.converted(right.place))), false
	}
	switch equals, equalsMissing := t.equalsOneOf(left.place, term.Values); {
	case term.Operator == rule.Equal && !equalsMissing:
		return equals, true
	case term.Operator == rule.Equal:
		return t.all(left.reached, equals), false
	case term.Operator == rule.NotEqual: // A missing key differs from everything, as in a label selector.
		return t.all(left.mapReached, not(equals)), equalsMissing
	}
	bound, _ := term.Values[0].Float(64)
	holds = t.compare(t.getOr(left.place, "0"), term.Operator, t.literal(term.Values[0], left.Shape))
	return t.all(left.reached, holds), bound != 0 && (bound > 0) == (term.Operator == rule.AtLeast)
}

func (t *translator) converted(at place) string {
	if conversion, ok := t.conversions[at.Shape]; ok {
		return conversion + "(" + t.getOr(at, zero(at.Shape)) + ")"
	}
	return t.getOr(at, zero(at.Shape))
}

// equalsOneOf takes a missing field for zero.
func (t *translator) equalsOneOf(at place, words []rule.Word) (equals test, equalsMissing bool) {
	literals := each(words, func(word rule.Word) string { return t.literal(word, at.Shape) })
	if equalsMissing = !at.Pointer && slices.Contains(literals, zero(at.Shape)); equalsMissing {
		literals = slices.Insert(literals, 0, t.null)
	}
	return t.isOneOf(t.get(at), literals...), equalsMissing
}

func (t *translator) isSet(in scope, path *rule.Path) test {
	o, ok := t.follow(in, path)
	switch {
	case !ok:
		return never
	case o.Shape == rule.Struct: // The checker allows only a pointer to one, so it does not matter how it is written.
		return t.isPresent(o.place)
	case !t.isReadable(o.place, path.String(), path.Offset):
		return never
	case o.Quantity && t.nonZeroQuantityFormat != "":
		return t.call(fmt.Sprintf(t.nonZeroQuantityFormat, t.getOr(o.place, "0")))
	case o.Quantity:
		return t.refuse(path.Offset, testAnother, "%s is a quantity, and without a string library its zero cannot be recognised", path)
	default:
		return not(t.isZero(o.place))
	}
}

func (t *translator) comparable(in scope, path *rule.Path) (operand, bool) {
	o, ok := t.follow(in, path)
	if ok && o.Shape == rule.Float && o.Bits == 32 {
		t.refuse(path.Offset, "make it a float64, or "+testAnother, "%s is a float32, which Go rounds before it compares", path)
		return o, false
	}
	return o, ok && t.isReadable(o.place, path.String(), path.Offset)
}

func zero(shape rule.Shape) string {
	switch shape {
	case rule.String:
		return `""`
	case rule.Bool:
		return "false"
	case rule.List:
		return "[]"
	case rule.Map:
		return "{}"
	case rule.Zeroable:
		return `"0001-01-01T00:00:00Z"`
	default:
		return "0"
	}
}

// literal spells a word as a value of the field's type, which the checker has found it to be.
func (t *translator) literal(word rule.Word, shape rule.Shape) string {
	switch shape {
	case rule.String:
		return t.text(word)
	case rule.Bool:
		return word.Text
	case rule.Float:
		f, _ := word.Float(64)
		if f == 0 {
			return zero(shape)
		}
		return strconv.FormatFloat(f, 'g', -1, 64)
	default:
		n, err := strconv.ParseInt(word.Source, 10, 64)
		if err != nil || n > t.maxInteger || n < -t.maxInteger {
			t.refuse(word.Offset, "use a number no further from 0 than "+strconv.FormatInt(t.maxInteger, 10), "%s would be rounded", word.Source)
		}
		return strconv.FormatInt(n, 10)
	}
}
