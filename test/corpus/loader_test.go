package corpus

import (
	"go/token"
	gotypes "go/types"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/code-generator/cmd/client-gen/generators/util"
	"k8s.io/gengo/v2/parser"
	"k8s.io/gengo/v2/types"

	"github.com/waiter-gen/waiter-gen/generators/load"
)

// TestLoaderAgreesWithGengo checks the syntax-only loader against gengo's parser, which type-checks: the same kinds,
// and the same types as far as their exported fields lead.
func TestLoaderAgreesWithGengo(t *testing.T) {
	var patterns []string
	for _, api := range apis {
		patterns = append(patterns, api.patterns...)
	}
	program, found := find(t, patterns)
	// The patterns also match server code, whose dependencies this module lacks and gengo would insist on.
	complete := goCommand(t, append([]string{"list", "-e", "-f={{if not .Incomplete}}{{.ImportPath}}{{end}}"}, patterns...)...)
	reference := parser.New()
	if err := reference.LoadPackages(strings.Fields(string(complete))...); err != nil {
		t.Fatal(err)
	}
	universe, err := reference.NewUniverse()
	if err != nil {
		t.Fatal(err)
	}

	var got, want []string
	c := comparer{t, program, map[[2]*types.Type]bool{}}
	for _, k := range found {
		got = append(got, k.Type.Name.String())
		c.compare(k.List.Name.String(), k.List, universe.Type(k.List.Name))
	}
	for _, path := range reference.UserRequestedPackages() {
		for name, declared := range universe[path].Types {
			if isKind(declared, universe[path].Types[name+"List"]) {
				want = append(want, declared.Name.String())
			}
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("kinds (-gengo +ours):\n%s", diff)
	}
	if err := program.Faults.Err(); err != nil {
		t.Error(err)
	}
	t.Logf("compared %d kinds and %d types", len(got), len(c.seen))
}

// isKind is the definition of a kind, restated over gengo's types.
func isKind(t, list *types.Type) bool {
	if list == nil || t.Name.Name == "APIGroupDiscovery" {
		return false
	}
	tags := util.MustParseClientGenTags(slices.Concat(t.SecondClosestCommentLines, t.CommentLines))
	return !tags.NoVerbs && tags.HasVerb("list") &&
		slices.ContainsFunc(t.Members, func(m types.Member) bool {
			return m.Type.Name.Name == "ObjectMeta" && strings.HasPrefix(reflect.StructTag(m.Tags).Get("json"), "metadata")
		}) &&
		slices.ContainsFunc(list.Members, func(m types.Member) bool {
			return m.Name == "Items" && (m.Type.Elem == t || m.Type.Elem.Elem == t)
		})
}

type comparer struct {
	t       *testing.T
	program *load.Program
	seen    map[[2]*types.Type]bool
}

func (c comparer) compare(where string, ours, theirs *types.Type) {
	ours = c.program.Resolve(ours)
	if c.seen[[2]*types.Type{ours, theirs}] {
		return
	}
	c.seen[[2]*types.Type{ours, theirs}] = true
	if ours.Kind != theirs.Kind || ours.Name.Package != "" && ours.Name != theirs.Name || len(ours.Members) != len(theirs.Members) {
		c.t.Errorf("%s is the %s %s with %d members; gengo has the %s %s with %d",
			where, ours.Kind, ours, len(ours.Members), theirs.Kind, theirs, len(theirs.Members))
		return
	}
	switch ours.Kind {
	case types.Builtin:
		if want := gotypes.Universe.Lookup(theirs.Name.Name).Type(); !gotypes.Identical(ours.GoType, want) {
			c.t.Errorf("%s is %s; gengo has %s", where, ours, theirs)
		}
	case types.Alias:
		c.compare(where, ours.Underlying, theirs.Underlying)
	case types.Map:
		c.compare(where+"[key]", ours.Key, theirs.Key)
		c.compare(where+"[]", ours.Elem, theirs.Elem)
	case types.Pointer, types.Slice, types.Array:
		c.compare(where+"[]", ours.Elem, theirs.Elem)
	}
	for i, member := range ours.Members {
		want := theirs.Members[i]
		if member.Name != want.Name || member.Embedded != want.Embedded || member.Tags != want.Tags {
			c.t.Errorf("%s has the member %+v; gengo has %+v", where, member, want)
		} else if token.IsExported(member.Name) || member.Embedded {
			c.compare(where+"."+member.Name, member.Type, want.Type)
		}
	}
}
