package model

import (
	"fmt"
	gotypes "go/types"
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/gengo/v2/types"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/internal/markers"
)

// term checks a marker's term against a kind's Go types.
func (b *builder) term(c *candidate, term markers.Term) (Term, *markers.Error) {
	if !term.Left.IsPath() {
		if status := c.kind.Status; status == nil || status.Conditions == nil {
			return Term{}, mistake(term.Left, "test a field instead, with a path that starts with a dot",
				"%s has no status.conditions in which to find %q", c.decl.Name, term.Left.Text)
		}
		return Term{Condition: term.Left.Text, Status: term.Right.Text}, nil
	}

	left, err := b.walk(c.object, term.Left)
	if err != nil {
		return Term{}, err
	}
	result := Term{Path: term.Left.Text, Operator: term.Operator}
	guards, test := slices.Clone(left.guards), ""
	switch {
	case term.Operator == "":
		test, err = isSet(left, term.Left)
	case !left.is(gotypes.IsString | gotypes.IsBoolean | gotypes.IsInteger | gotypes.IsFloat):
		err = mistake(term.Left, "compare a string, a number or a boolean", "%s is %s, which cannot be compared", term.Left.Text, describe(left))
	case !left.is(gotypes.IsNumeric) && term.Operator != "=" && term.Operator != "!=":
		err = mistake(term.Left, "use = or !=", "%s is %s, which has no order", term.Left.Text, describe(left))
	case term.Right.IsPath():
		var right value
		if right, err = b.walk(c.object, term.Right); err == nil {
			test, err = compareFields(left, right, term)
		}
		for _, guard := range right.guards {
			if !slices.Contains(guards, guard) {
				guards = append(guards, guard)
			}
		}
		result.Operand = term.Right.Text
	default:
		result.Operand, err = literal(left, term)
		test = comparison(left.expr(), term.Operator, result.Operand)
		if left.is(gotypes.IsBoolean) {
			if test = left.as("bool"); (result.Operand == "true") != (term.Operator == "=") {
				test = "!" + test
			}
		}
	}
	if test != "" {
		guards = append(guards, test)
	}
	result.Holds = strings.Join(guards, " && ")
	return result, err
}

// walk follows a JSON path from v.
func (b *builder) walk(v value, path markers.Word) (value, *markers.Error) {
	walked := ""
	for name := range strings.SplitSeq(path.Text[1:], ".") {
		at := markers.Word{Offset: path.Offset + len(walked) + len(".")}
		if v.shape.Kind != types.Struct {
			return value{}, mistake(at, "end the path there", "%s is %s, and a path can only go into a struct", walked, describe(v))
		}
		next, ok := b.field(v, name)
		if !ok {
			var names []string
			for _, f := range b.fields(v.resolved) {
				if f.name != name {
					names = append(names, f.name)
				}
			}
			return value{}, mistake(at, fault.Suggest(name, names, "end the path there"), "%s has no field %q", v.resolved.Name.Name, name)
		}
		v, walked = next, walked+"."+name
	}
	return v, nil
}

// zeroable are the structs that JSON sees as scalars, and that have an IsZero method.
var zeroable = []types.Name{
	{Package: metav1, Name: "Time"},
	{Package: metav1, Name: "MicroTime"},
	{Package: "time", Name: "Time"},
	{Package: "k8s.io/apimachinery/pkg/api/resource", Name: "Quantity"},
}

// isSet returns the test that v is not empty, which is blank if v's guards are test enough.
func isSet(v value, path markers.Word) (string, *markers.Error) {
	switch {
	case v.is(gotypes.IsString):
		return v.expr() + ` != ""`, nil
	case v.is(gotypes.IsBoolean):
		return v.as("bool"), nil
	case v.is(gotypes.IsNumeric):
		return v.expr() + " != 0", nil
	case v.shape.Kind == types.Slice || v.shape.Kind == types.Map:
		return "len(" + v.expr() + ") > 0", nil
	case v.shape.Kind == types.Interface:
		return v.expr() + " != nil", nil
	case slices.Contains(zeroable, v.resolved.Name):
		return "!" + v.selector("IsZero()"), nil
	case v.pointers > 0:
		return "", nil
	}
	return "", mistake(path, "name one of its fields", "%s is %s, which is always there", path.Text, describe(v))
}

func compareFields(left, right value, term markers.Term) (string, *markers.Error) {
	both := func(class gotypes.BasicInfo) bool { return left.is(class) && right.is(class) }
	fitsInt64 := func(v value) bool { return v.is(gotypes.IsInteger) && (!v.is(gotypes.IsUnsigned) || bits(v) < 64) }
	var common string
	switch {
	case left.resolved == right.resolved, left.resolved.Kind == types.Builtin && left.resolved.Name == right.resolved.Name:
		return comparison(left.expr(), term.Operator, right.expr()), nil
	case both(gotypes.IsString):
		common = "string"
	case both(gotypes.IsBoolean):
		common = "bool"
	case both(gotypes.IsUnsigned):
		common = "uint64"
	case fitsInt64(left) && fitsInt64(right):
		common = "int64"
	case both(gotypes.IsInteger|gotypes.IsFloat) && !both(gotypes.IsInteger):
		common = "float64"
	default:
		return "", mistake(term.Right, "compare fields of like types", "%s is %s and %s is %s", term.Left.Text, describe(left), term.Right.Text, describe(right))
	}
	return comparison(left.as(common), term.Operator, right.as(common)), nil
}

func comparison(left, operator, right string) string {
	if operator == "=" {
		operator = "=="
	}
	return left + " " + operator + " " + right
}

// literal returns the term's literal as a Go constant of v's type. It is printed afresh, never copied from the marker.
func literal(v value, term markers.Term) (string, *markers.Error) {
	text, bare := term.Right.Text, !term.Right.Quoted
	remedy := "write a whole number in its range, without quotes"
	switch {
	case v.is(gotypes.IsString):
		return strconv.Quote(text), nil
	case v.is(gotypes.IsBoolean):
		if b := text == "true"; bare && (b || text == "false") {
			return strconv.FormatBool(b), nil
		}
		remedy = "write true or false, without quotes"
	case v.is(gotypes.IsUnsigned):
		if n, err := strconv.ParseUint(text, 10, bits(v)); bare && err == nil {
			return strconv.FormatUint(n, 10), nil
		}
	case v.is(gotypes.IsInteger):
		if n, err := strconv.ParseInt(text, 10, bits(v)); bare && err == nil {
			return strconv.FormatInt(n, 10), nil
		}
	default:
		if f, err := strconv.ParseFloat(text, bits(v)); bare && err == nil && !math.IsInf(f, 0) && !math.IsNaN(f) {
			return strconv.FormatFloat(f, 'g', -1, bits(v)), nil
		}
		remedy = "write a number in its range, without quotes"
	}
	return "", mistake(term.Right, remedy, "%s is %s and cannot be compared with %q", term.Left.Text, describe(v), text)
}

// bits returns a number's size, the same on every machine that generates.
func bits(v value) int {
	return 8 * int(gotypes.SizesFor("gc", "amd64").Sizeof(v.basic()))
}

func describe(v value) string {
	switch v.shape.Kind {
	case types.Struct:
		return "a struct"
	case types.Slice, types.Array:
		return "a list"
	case types.Map:
		return "a map"
	}
	return "of type " + v.shape.Name.Name
}

func mistake(at markers.Word, remedy, format string, args ...any) *markers.Error {
	return &markers.Error{Offset: at.Offset, Cause: fmt.Sprintf(format, args...), Remedy: remedy}
}
