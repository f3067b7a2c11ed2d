package access

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/gengo/v2/types"

	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/model"
	"github.com/waiter-gen/waiter-gen/internal/rule"
)

// DescribeJSON describes a value's type to an exported rule, which sees only its JSON.
func (w *Walker) DescribeJSON(v Value) model.JSONType {
	described := w.Describe(v)
	t := model.JSONType{
		Shape: described.Shape, Bits: described.Bits, Pointer: described.Pointer, FieldNames: described.FieldNames,
		Field: func(name string) (model.JSONType, bool) { return w.describeField(v, name) },
		Elem:  func() model.JSONType { return w.DescribeJSON(w.Follow(v.Shape.Elem)) },
	}
	switch {
	case t.Shape == rule.Zeroable:
		t.Quantity = v.Resolved.Name.Name == "Quantity"
	case v.IsMeta("Condition"):
		t.StandardCondition = true
	case t.Shape == rule.Dynamic, t.Shape == rule.Opaque:
		t.Obstacle = "has no fixed type in JSON"
	case v.Resolved.Name == types.Name{Package: "encoding/json", Name: "Number"}:
		t.Obstacle = "is a string in Go and a number in JSON"
	case w.marshals(v, map[load.Identity]bool{}):
		t.Obstacle = "writes its own JSON"
	}
	return t
}

func (w *Walker) describeField(holder Value, name string) (model.JSONType, bool) {
	f, ok := w.Lookup(holder, name)
	if !ok {
		return model.JSONType{}, false
	}
	last := len(f.Path) - 1
	t := w.DescribeJSON(w.Follow(f.Path[last].Type))
	options := strings.Split(reflect.StructTag(f.Path[last].Tags).Get("json"), ",")[1:]
	switch {
	case slices.Contains(options, "string"):
		t.Obstacle = `has the JSON option "string"`
	case slices.ContainsFunc(f.Path[:last], func(m types.Member) bool { return w.Follow(m.Type).Pointers > 0 }):
		t.Obstacle = "is behind an embedded pointer, which JSON does not show"
	}
	return t, true
}

// marshals reports whether v's type has a marshalling method, which it may get from a type that it embeds.
func (w *Walker) marshals(v Value, seen map[load.Identity]bool) bool {
	id := w.program.Identity(v.Resolved)
	if seen[id] || len(seen) > maxEmbedded {
		return false
	}
	seen[id] = true
	return w.program.DeclaresMarshaller(v.Resolved) ||
		slices.ContainsFunc(v.Shape.Members, func(m types.Member) bool { return m.Embedded && w.marshals(w.Follow(m.Type), seen) })
}
