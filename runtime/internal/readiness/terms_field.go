package readiness

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/waiter-gen/waiter-gen/internal/rule"
	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// operand is a path in a term.
type operand struct {
	name string
	path field.Path
	// inStatus says that the value can be stale, and public that it is no part of a Secret's data.
	inStatus, public bool
}

func newOperand(path *rule.Path, at place) operand {
	steps := make([]field.Step, len(path.Steps))
	for i, step := range path.Steps {
		steps[i] = field.Step{Name: step.Text, Key: step.Key}
	}
	outer := cmp.Or(at.outer, path)
	return operand{
		name: path.String(), path: field.NewPath(at.goType, at.mode, steps), inStatus: outer.Under("status"),
		// kubectl keeps a copy of the data in an annotation.
		public: outer.Under("metadata") && len(outer.Steps) > 1 && outer.Steps[1].Text != "annotations",
	}
}

func (o *operand) staleness(in scope) verdict.Doubt {
	if !o.inStatus {
		return verdict.Doubt{}
	}
	return in.Staleness()
}

func (o *operand) isSecret(in scope) bool { return !o.public && object.IsSecret(in.Object) }

// isSet reports whether a field is there and not empty.
func isSet(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Invalid:
		return false
	case reflect.Slice, reflect.Array, reflect.Map:
		return value.Len() > 0
	case reflect.Struct:
		if rule.IsZeroable(value.Type().PkgPath(), value.Type().Name()) {
			return !field.Address(value).Interface().(interface{ IsZero() bool }).IsZero()
		}
		return true
	default:
		return !value.IsZero()
	}
}

// describe shows the value, if it is short and no secret.
func (o *operand) describe(in scope) string {
	value, presence := o.path.Get(in.root)
	text, isScalar := field.Scalar(value)
	switch {
	case presence == field.InList:
		return "inside a list, which only all(…) and any(…) can enter"
	case !value.IsValid():
		return "unset"
	case o.isSecret(in) && !field.IsEmpty(value):
		return "set"
	case value.Kind() == reflect.String:
		return strconv.Quote(text)
	case isScalar:
		return text
	case field.IsEmpty(value):
		return "empty"
	}
	// Quantities, times and the like have a short form. Other structs would print whole.
	if strings.HasPrefix(value.Type().PkgPath(), "k8s.io/apimachinery/") {
		if short, ok := field.Address(value).Interface().(interface {
			fmt.Stringer
			OpenAPISchemaType() []string
		}); ok {
			return short.String()
		}
	}
	return "set"
}

// fieldTest is a term that starts with a path.
type fieldTest struct {
	operator rule.Operator
	left     operand
	// left is compared with right if that is set, else with each of the literals.
	right    *operand
	literals []literal
}

func newFieldTest(term *rule.Term, at place) *fieldTest {
	t := &fieldTest{operator: term.Operator, left: newOperand(term.Path, at)}
	if term.Other != nil {
		right := newOperand(term.Other, at)
		t.right = &right
	}
	for _, word := range term.Values {
		t.literals = append(t.literals, newLiteral(word))
	}
	return t
}

func (t *fieldTest) evaluate(in scope) finding {
	f := finding{staleness: t.left.staleness(in)}
	switch {
	case t.operator == rule.IsSet, t.operator == rule.IsUnset:
		value, presence := t.left.path.Get(in.root)
		f.holds = presence != field.InList && isSet(value) == (t.operator == rule.IsSet)
	case t.right == nil:
		f.holds = t.comparesWithLiterals(in)
	default:
		f.holds = t.comparesWithField(in)
		f.staleness = cmp.Or(f.staleness, t.right.staleness(in))
	}
	return f
}

func (t *fieldTest) comparesWithLiterals(in scope) bool {
	value, presence := t.left.path.Get(in.root)
	switch {
	case presence == field.Unreachable, presence == field.InList, presence == field.Present && !isScalar(value):
		return false
	case presence == field.NoKey: // As in a label selector.
		return t.operator == rule.NotEqual
	}
	for i := range t.literals {
		if order := t.literals[i].compare(value); t.operator != rule.NotEqual && order.satisfies(t.operator) {
			return true
		} else if t.operator == rule.NotEqual && order == equal {
			return false
		}
	}
	return t.operator == rule.NotEqual
}

func (t *fieldTest) comparesWithField(in scope) bool {
	left, leftPresence := t.left.path.Get(in.root)
	right, rightPresence := t.right.path.Get(in.root)
	if leftPresence == field.Omitted {
		left = t.left.omittedBeside(right)
	}
	if rightPresence == field.Omitted {
		right = t.right.omittedBeside(left)
	}
	return isScalar(left) && isScalar(right) && compareValues(left, right).satisfies(t.operator)
}

// omittedBeside returns the zero that JSON left out, of the type of the value that it is compared with.
// Outside a status, a missing number is no zero: by the API conventions it is a nil pointer, whose
// default only the controller knows.
func (o *operand) omittedBeside(other reflect.Value) reflect.Value {
	switch {
	case other.Kind() == reflect.String, other.Kind() == reflect.Bool:
		return reflect.Zero(other.Type())
	case o.inStatus:
		return reflect.ValueOf(0)
	default:
		return reflect.Value{}
	}
}

func (t *fieldTest) explain(in scope, unmet bool) string {
	name := t.left.name
	if name == "." {
		name = "it"
	}
	found := name + " is " + t.left.describe(in)
	var want string
	switch {
	case !unmet:
		return found
	case t.operator == rule.IsSet:
		return found + ", want it set"
	case t.operator == rule.IsUnset:
		return found + ", want it unset"
	case t.right != nil:
		want = t.right.name + " (" + t.right.describe(in) + ")"
	default:
		value, _ := t.left.path.Get(in.root)
		texts := make([]string, len(t.literals))
		for i := range t.literals {
			texts[i] = t.literals[i].beside(value)
		}
		separator := " or "
		if t.operator == rule.NotEqual {
			separator = " and != "
		}
		want = strings.Join(texts, separator)
	}
	return found + ", want " + strings.TrimPrefix(string(t.operator)+" "+want, "= ")
}
