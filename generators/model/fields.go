package model

import (
	"fmt"
	"go/token"
	gotypes "go/types"
	"reflect"
	"slices"
	"strings"

	"k8s.io/gengo/v2/types"

	"github.com/waiter-gen/waiter-gen/generators/load"
)

// field is a struct's field as JSON sees it.
type field struct {
	name string
	// path leads to it through any embedded structs.
	path []types.Member
}

// fields returns a resolved struct's JSON fields, with those of the structs that it inlines.
func (b *builder) fields(t *types.Type) []field {
	return b.fieldsWithin(t, nil)
}

func (b *builder) fieldsWithin(t *types.Type, outer []*types.Type) []field {
	if fields, ok := b.fieldCache[t]; ok {
		return fields
	}
	outer = append(outer, t)
	var fields []field
	add := func(f field) {
		// As in encoding/json, the shallower of two fields with one name wins.
		if i := slices.IndexFunc(fields, func(other field) bool { return other.name == f.name }); i < 0 {
			fields = append(fields, f)
		} else if len(f.path) < len(fields[i].path) {
			fields[i] = f
		}
	}
	for _, member := range t.Members {
		name, named := jsonName(member)
		if name == "-" {
			continue
		}
		if member.Embedded && !named {
			if inner := b.follow(value{}, member.Type); inner.shape.Kind == types.Struct {
				if b.canInline(member, inner, outer) {
					for _, f := range b.fieldsWithin(inner.resolved, outer) {
						add(field{f.name, append([]types.Member{member}, f.path...)})
					}
				}
				continue
			}
		}
		if token.IsExported(member.Name) {
			add(field{name, []types.Member{member}})
		}
	}
	b.fieldCache[t] = fields
	return fields
}

func (b *builder) canInline(member types.Member, inner value, outer []*types.Type) bool {
	cyclic := slices.Contains(outer, inner.resolved)
	if inner.pointers > 0 && (cyclic || !token.IsExported(member.Name)) {
		return false // Legal, but JSON never fills it.
	}
	if cyclic || len(outer) >= load.MaxDepth {
		b.reportType(inner.resolved, fmt.Sprintf("embeds itself, or is embedded deeper than the limit of %d", load.MaxDepth))
		return false
	}
	return true
}

func (b *builder) reportType(t *types.Type, cause string) {
	var pos token.Position
	if decl := b.program.DeclOf(t); decl != nil {
		pos = decl.Pos
	}
	b.faults.Add(pos, fmt.Sprintf("type %s %s", t.Name.Name, cause), "define it without the cycle")
}

// jsonName returns a member's name in JSON, and whether a tag gives it.
func jsonName(member types.Member) (name string, named bool) {
	tags := reflect.StructTag(member.Tags)
	// protoc writes the field's snake_case name in the json tag, but its messages are sent with the camelCase one.
	if options := strings.Split(tags.Get("protobuf"), ","); slices.Contains(options, "proto3") {
		for _, option := range options {
			if name, ok := strings.CutPrefix(option, "json="); ok {
				return name, true
			}
		}
	}
	if name, _, _ = strings.Cut(tags.Get("json"), ","); name != "" {
		return name, true
	}
	return member.Name, false
}

// value is a place in an object, and the Go code that reaches it safely.
type value struct {
	ref      string   // the expression, before it is dereferenced
	pointers int      // how many times it must be
	guards   []string // the nil checks that must pass first
	// With pointers taken off: the type as its user wrote it, with aliases resolved, and its underlying type.
	written, resolved, shape *types.Type
	// embeddedIn are the structs that it is embedded in, outermost first.
	embeddedIn []value
}

func (v value) expr() string {
	return strings.Repeat("*", v.pointers) + v.ref
}

func (v value) guard() string {
	return strings.Join(v.guards, " && ")
}

// selector returns the expression for a field or method of v.
func (v value) selector(name string) string {
	if v.pointers > 1 {
		return "(" + v.expr()[1:] + ")." + name
	}
	return v.ref + "." + name
}

// as returns v's expression, converted if its type is not the named predeclared one.
func (v value) as(predeclared string) string {
	if v.resolved.Name == (types.Name{Name: predeclared}) {
		return v.expr()
	}
	return predeclared + "(" + v.expr() + ")"
}

// basic returns v's underlying predeclared type, which is Invalid if there is none.
func (v value) basic() *gotypes.Basic {
	if basic, ok := v.shape.GoType.(*gotypes.Basic); ok {
		return basic
	}
	return gotypes.Typ[gotypes.Invalid]
}

func (v value) is(info gotypes.BasicInfo) bool {
	return v.basic().Info()&info != 0
}

// follow gives v the type t, and goes through any pointers.
func (b *builder) follow(v value, t *types.Type) value {
	for v.pointers = 0; ; v.pointers++ {
		v.written, v.resolved = t, b.program.Resolve(t)
		if v.shape = v.resolved; v.shape.Kind == types.Alias {
			v.shape = v.shape.Underlying
		}
		if v.shape.Kind != types.Pointer {
			return v
		}
		if v.pointers == load.MaxDepth {
			b.reportType(t, fmt.Sprintf("points to itself, or through more than the limit of %d pointers", load.MaxDepth))
			return v
		}
		v.guards = append(slices.Clip(v.guards), v.expr()+" != nil")
		t = v.shape.Elem
	}
}

// field returns the field of v that has the JSON name.
func (b *builder) field(v value, name string) (value, bool) {
	f, ok := b.lookup(v, name)
	for _, member := range f.path {
		// The shortest selector that is safe. An unexported embedded struct has none, but may promote its fields.
		outer := append(slices.Clip(v.embeddedIn), v)
		v.ref, v.embeddedIn = "", nil
		for i, from := range outer {
			if from.ref != "" && token.IsExported(member.Name) && b.promotes(from, member.Name, len(outer)-1-i) {
				v.ref = from.selector(member.Name)
				break
			}
		}
		if member.Embedded {
			v.embeddedIn = outer
		}
		v = b.follow(v, member.Type)
		ok = ok && (v.ref != "" || v.pointers == 0)
	}
	return v, ok && v.ref != ""
}

// promotes reports whether v.name surely selects the field that is embedded depth structs down: whether no other
// field or method of that name is as shallow.
func (b *builder) promotes(v value, name string, depth int) bool {
	if depth == 0 {
		return true
	}
	level, namesakes := []value{v}, 0
	for ; depth >= 0 && namesakes <= 1 && len(level) <= load.MaxDepth; depth-- {
		var next []value
		for _, v := range level {
			if v.resolved.Methods[name] != nil || v.shape.Kind == types.Interface {
				return false
			}
			for _, member := range v.shape.Members {
				if member.Name == name {
					namesakes++
				}
				if member.Embedded && depth > 0 {
					next = append(next, b.follow(value{}, member.Type))
				}
			}
		}
		level = next
	}
	return depth < 0 && namesakes == 1
}

func (b *builder) lookup(v value, name string) (field, bool) {
	if v.shape.Kind == types.Struct {
		for _, f := range b.fields(v.resolved) {
			if f.name == name {
				return f, true
			}
		}
	}
	return field{}, false
}

// fieldOf is like field, but finds only a field of one class, such as the strings.
func (b *builder) fieldOf(v value, name string, class gotypes.BasicInfo) (value, bool) {
	f, ok := b.field(v, name)
	return f, ok && f.is(class)
}
