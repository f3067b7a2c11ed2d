package try

import (
	"go/constant"
	"go/token"
	"go/types"

	"github.com/waiter-gen/waiter-gen/analysis/internal/assertion"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

// value is what is known of an expression. Its zero value knows nothing.
type value struct {
	kind  kind
	exact constant.Value
	// listed marks the items of the list that is supposed to be empty.
	listed bool
}

type kind int

const (
	unknown   kind = iota
	exact          // a bool, a number or a string
	null           // nil
	empty          // a slice or map of length 0, which may be nil
	blank          // a struct, or a pointer to one, whose fields are all zero
	noItems        // a list that was read, and has no items
	refusal        // the error that the request is supposed to have returned
	someError      // any other error
)

func exactly(c constant.Value) value { return value{kind: exact, exact: c} }

func truth(b bool) value { return exactly(constant.MakeBool(b)) }

func (v value) is(b bool) bool {
	return v.kind == exact && v.exact.Kind() == constant.Bool && constant.BoolVal(v.exact) == b
}

func (v value) not() value {
	if v.is(true) || v.is(false) {
		return truth(v.is(false))
	}
	return value{}
}

func (v value) isError() bool { return v.kind == refusal || v.kind == someError }

func (v value) isNil() value {
	if v.kind == null || v.isError() {
		return truth(v.kind == null)
	}
	return value{}
}

func (v value) length() value {
	switch {
	case v.kind == null || v.kind == empty:
		return exactly(constant.MakeInt64(0))
	case v.kind == exact && v.exact.Kind() == constant.String:
		return exactly(constant.MakeInt64(int64(len(constant.StringVal(v.exact)))))
	}
	return value{}
}

func (v value) isZero() value {
	if v.kind != exact {
		return v.isNil()
	}
	switch v.exact.Kind() {
	case constant.Bool:
		return v.not()
	case constant.String:
		return v.length().isZero()
	}
	return truth(constant.Sign(v.exact) == 0)
}

func zero(t types.Type) value {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		switch {
		case t.Info()&types.IsBoolean != 0:
			return truth(false)
		case t.Info()&types.IsString != 0:
			return exactly(constant.MakeString(""))
		case t.Info()&types.IsInteger != 0:
			return exactly(constant.MakeInt64(0))
		}
	case *types.Struct:
		return value{kind: blank}
	case *types.Pointer, *types.Slice, *types.Map:
		return value{kind: null}
	}
	if syntax.IsError(t) {
		return value{kind: null}
	}
	return value{}
}

var comparisons = map[string]token.Token{
	"==": token.EQL, "!=": token.NEQ, "<": token.LSS, "<=": token.LEQ, ">": token.GTR, ">=": token.GEQ,
}

func compare(a value, operator string, b value) value {
	op, ok := comparisons[operator]
	switch {
	case !ok:
		return value{}
	case op == token.NEQ:
		return compare(a, "==", b).not()
	case a.kind == exact && b.kind == exact && a.exact.Kind() == b.exact.Kind() && (op == token.EQL || a.exact.Kind() == constant.Int):
		return truth(constant.Compare(a.exact, op, b.exact))
	case op == token.EQL && b.kind == null:
		return a.isNil()
	case op == token.EQL && a.kind == null:
		return b.isNil()
	}
	return value{}
}

// matches says whether a value satisfies a matcher.
func (p *path) matches(m *assertion.Matcher, v value) value {
	arg := func(i int) value {
		if i >= len(m.Args) {
			return value{}
		}
		return p.constant(m.Args[i])
	}
	var result value
	switch m.Name {
	case "Succeed", "BeNil":
		result = v.isNil()
	case "HaveOccurred":
		result = v.isNil().not()
	case "BeTrue":
		result = compare(v, "==", truth(true))
	case "BeFalse":
		result = v.not()
	case "BeZero":
		result = v.isZero()
	case "BeEmpty":
		result = v.length().isZero()
	case "HaveLen":
		result = compare(v.length(), "==", arg(0))
	case "Equal", "BeEquivalentTo", "BeIdenticalTo":
		result = compare(v, "==", arg(0))
	case "BeNumerically":
		if op := arg(0); op.kind == exact && op.exact.Kind() == constant.String && len(m.Args) == 2 {
			result = compare(v, constant.StringVal(op.exact), arg(1))
		}
	case "ContainElement":
		if v.kind == null || v.kind == empty {
			result = truth(false)
		}
	}
	if m.Negated {
		return result.not()
	}
	return result
}
