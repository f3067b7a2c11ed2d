package export

import (
	"slices"
	"strconv"

	"github.com/waiter-gen/waiter-gen/internal/rule"
)

const testAnother = "test another field or a condition"

// operand is a path in a term. JSON leaves out zeros and nil pointers alike, and only the Go type tells them apart.
type operand struct {
	place
	// reached tests that no pointer on the way is nil, and no key missing.
	reached test
	// mapReached is set if the path ends in keys. It is reached for the path before them.
	mapReached *test
}

func (t *translator) follow(in scope, path *rule.Path) (operand, bool) {
	o := operand{place: in.root, reached: always}
	if in.depth > 0 && o.Pointer {
		o.reached = t.isPresent(o.place)
	}
	for i, step := range path.Steps {
		if !t.isReadable(o.place, (&rule.Path{Steps: path.Steps[:i]}).String(), step.Offset) {
			return o, false
		}
		if step.Key {
			t.text(step.Word) // For its check.
			if o.mapReached == nil {
				reached := o.reached
				o.mapReached = &reached
			}
			o.place = o.step(step.Text, o.Elem())
		} else {
			o.mapReached = nil
			o.place, _ = o.field(step.Text)
		}
		if step.Key || o.Pointer {
			o.reached = t.isPresent(o.place)
		}
	}
	return o, true
}

func (t *translator) isReadable(at place, name string, offset int) bool {
	if at.Obstacle != "" {
		t.refuse(offset, testAnother, "%s %s", name, at.Obstacle)
	}
	return at.Obstacle == ""
}

func (t *translator) isPresent(at place) test { return not(t.isOneOf(at, t.w.null)) }

func (t *translator) isZero(at place) test {
	if at.Shape == rule.List || at.Shape == rule.Map {
		isEmpty, _ := t.isEmpty(at)
		return isEmpty
	}
	return t.isOneOf(at, t.w.null, zero(at.Shape))
}

func (t *translator) fieldTerm(in scope, term *rule.Term) claim {
	holds, excludesZero := t.fieldTest(in, term)
	inStatus := in.isInStatus(term.Path) || in.isInStatus(term.Other)
	// A pointer to a status can be set while the status is empty.
	showsWritten := inStatus && excludesZero && len(term.Path.Steps) > 1
	return claim{test: holds, needsCurrent: inStatus, needsWritten: inStatus, showsWritten: showsWritten}
}

// fieldTest also reports whether the test is known to fail on a field that is zero or missing.
func (t *translator) fieldTest(in scope, term *rule.Term) (holds test, excludesZero bool) {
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
		return t.w.all(left.reached, right.reached, t.w.compare(t.operand(left.place), term.Operator, t.operand(right.place))), false
	}
	hasZero := slices.ContainsFunc(term.Values, func(word rule.Word) bool { return t.literal(word, left.Shape) == zero(left.Shape) })
	equals := t.equalsOneOf(left.place, term.Values)
	switch {
	case term.Operator == rule.Equal && !hasZero: // Nothing that is missing equals it.
		return equals, true
	case term.Operator == rule.Equal:
		return t.w.all(left.reached, equals), false
	case term.Operator == rule.NotEqual && left.mapReached != nil: // A missing key equals nothing, as in a label selector.
		return t.w.all(*left.mapReached, t.w.any(not(left.reached), not(equals))), false
	case term.Operator == rule.NotEqual:
		return t.w.all(left.reached, not(equals)), hasZero
	}
	bound, _ := term.Values[0].Float(64)
	holds = t.w.compare(t.getOr(left.place, "0"), term.Operator, t.literal(term.Values[0], left.Shape))
	return t.w.all(left.reached, holds), !hasZero && (bound > 0) == (term.Operator == rule.AtLeast)
}

// equalsOneOf takes a missing field for zero.
func (t *translator) equalsOneOf(at place, words []rule.Word) test {
	literals := make([]string, len(words))
	for i, word := range words {
		literals[i] = t.literal(word, at.Shape)
	}
	if slices.Contains(literals, zero(at.Shape)) && !at.Pointer {
		at.required = false
		literals = slices.Insert(literals, 0, t.w.null)
	}
	return t.isOneOf(at, literals...)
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
	case o.Quantity:
		if isEmpty, ok := t.isEmpty(o.place); ok {
			return not(isEmpty)
		}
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
		if err != nil || n > t.w.maxInteger || n < -t.w.maxInteger {
			t.refuse(word.Offset, "use a number no further from 0 than "+strconv.FormatInt(t.w.maxInteger, 10), "%s would be rounded", word.Source)
		}
		return strconv.FormatInt(n, 10)
	}
}
