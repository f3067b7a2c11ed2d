package readiness

import (
	"cmp"
	"reflect"

	"github.com/waiter-gen/waiter-gen/internal/rule"
	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// State is a rule, prepared for objects of one Go type.
type State struct {
	reader          *status.Reader
	when, failWhen  []test
	readsConditions bool
	// A catalogue entry sets these.
	ignoresObservedGeneration bool
	generationField           string
}

// test is one term.
type test interface {
	evaluate(in scope) finding
	// explain says what the object has where the term looks. If the term is unmet, it adds what is wanted.
	explain(in scope, unmet bool) string
}

// scope is where a term looks: at the object, or at an entry of one of its lists or maps.
type scope struct {
	// View has the conditions of the status, or of the entry.
	status.View
	root reflect.Value
	// explained gathers the types of the conditions that explain speaks of.
	explained *[]string
}

// finding is whether a term holds on the object as it stands. If that rests on a status which decides
// nothing, staleness says why.
type finding struct {
	holds     bool
	staleness verdict.Doubt
}

// NewState parses a rule and checks it against a Go type, such as *corev1.Pod. Any path may exist in
// an unstructured object.
func NewState(text string, goType reflect.Type) (*State, error) {
	parsed, mistake := rule.Parse(text)
	if mistake != nil {
		return nil, mistake
	}
	described := rule.Type{Shape: rule.Dynamic}
	if root := field.RootType(goType); root != nil {
		described = describeType(root)
	}
	if mistakes := rule.Check(parsed, described); mistakes != nil {
		return nil, mistakes[0]
	}
	return compile(parsed, goType, field.AsGo), nil
}

func compile(r rule.Rule, goType reflect.Type, mode field.Mode) *State {
	when := place{goType: field.RootType(goType), mode: mode}
	failWhen := when
	failWhen.inFailWhen = true
	return &State{
		reader: status.ReaderFor(goType), when: when.compile(r.When), failWhen: failWhen.compile(r.FailWhen),
		readsConditions: readsConditions(r.When) || readsConditions(r.FailWhen),
	}
}

// place is where in a rule some terms stand.
type place struct {
	goType reflect.Type
	mode   field.Mode
	// outer is the path of the outermost all(…) or any(…), or nil outside them.
	outer      *rule.Path
	inFailWhen bool
}

func (p place) compile(terms []rule.Term) []test {
	tests := make([]test, len(terms))
	for i := range terms {
		switch term := &terms[i]; {
		case term.Form == rule.Condition:
			tests[i] = newConditionTest(term, p)
		case term.Form == rule.Field:
			tests[i] = newFieldTest(term, p)
		case term.Path == nil:
			tests[i] = &groupTest{isAny: term.Form == rule.Any, tests: p.compile(term.Terms)}
		default:
			tests[i] = newEntriesTest(term, p)
		}
	}
	return tests
}

// Judge fails if any failWhen term holds, and holds if all when terms do.
func (s *State) Judge(obj object.Object) verdict.Verdict {
	in := newScope(status.View{Object: obj})
	holder := s.reader.Status(in.root)
	if !s.ignoresObservedGeneration {
		in.ObservedGeneration = s.reader.ObservedGeneration(holder)
	}
	if s.generationField != "" {
		in.ObservedGeneration = cmp.Or(status.GenerationIn(holder, s.generationField), in.ObservedGeneration)
	}
	if s.readsConditions {
		in.Conditions = s.reader.Conditions.Read(holder)
	}
	return judge(in, s.when, s.failWhen)
}

func newScope(v status.View) scope { return scope{View: v, root: field.Root(v.Object)} }

func judge[T test](in scope, when, failWhen []T) verdict.Verdict {
	if len(failWhen) > 0 {
		if failure := anyOf(in, failWhen); failure.holds {
			in.explained = new([]string)
			reason := explainFirstMet(in, failWhen, failure)
			return verdict.Verdict{Outcome: verdict.Failed, Reason: reason, Conditions: *in.explained}.Unless(failure.staleness)
		}
	}
	found := allOf(in, when)
	if found.holds {
		return verdict.Yes().Unless(found.staleness)
	}
	in.explained = new([]string)
	reason := explainEach(in, when, true, "; ")
	return verdict.Verdict{Outcome: verdict.Pending, Reason: reason, Conditions: *in.explained}.Unless(found.staleness)
}

// Declared applies what the name of a declared state implies: nothing that is being deleted is Ready.
// It returns v as a condition would, with the description of its rule.
func Declared(name, description string, obj object.Object, v *verdict.Verdict) (bool, error) {
	if name == "Ready" && obj.GetDeletionTimestamp() != nil {
		*v = exists(obj)
	}
	if v.Outcome == verdict.Holds {
		return true, nil
	}
	v.Rule = description
	return v.Named(name).Result()
}

// describeType describes a Go type to the rule language's checker.
func describeType(t reflect.Type) rule.Type {
	var d rule.Type
	for ; t.Kind() == reflect.Pointer; t = t.Elem() {
		d.Pointer = true
	}
	d.Name = t.Kind().String()
	d.Elem = func() rule.Type { return describeType(t.Elem()) }
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Interface:
		d.Shape = rule.Dynamic
	case rule.IsZeroable(t.PkgPath(), t.Name()):
		d.Shape = rule.Zeroable
	case t.Kind() == reflect.Struct:
		d.Shape = rule.Struct
		d.Name = cmp.Or(t.Name(), "struct{…}")
		d.FieldNames = func() []string { return field.Names(t) }
		d.Field = func(name string) (rule.Type, bool) {
			if member := field.Type(t, name); member != nil {
				return describeType(member), true
			}
			return rule.Type{}, false
		}
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		d.Shape = rule.List
	case t.Kind() == reflect.Map:
		d.Shape = rule.Map
		d.Key = func() rule.Type { return describeType(t.Key()) }
	case t.Kind() == reflect.String:
		d.Shape = rule.String
	case t.Kind() == reflect.Bool:
		d.Shape = rule.Bool
	case zero.CanInt():
		d.Shape = rule.Int
		d.Bits = t.Bits()
	case zero.CanUint():
		d.Shape = rule.Uint
		d.Bits = t.Bits()
	case zero.CanFloat():
		d.Shape = rule.Float
		d.Bits = t.Bits()
	}
	return d
}
