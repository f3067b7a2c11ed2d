package render

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/model"
	"github.com/waiter-gen/waiter-gen/generators/resolve"
)

// TestTemplatesAgreeWithTheModel checks that the templates declare exactly the names that the model lists, and no local
// name that the import tracker does not know. It tries each family alone, all but each, and all together.
func TestTemplatesAgreeWithTheModel(t *testing.T) {
	program, err := load.Packages([]string{"../internal/outputtest/api/v1"})
	if err != nil {
		t.Fatal(err)
	}
	all := append(model.DefaultFamilies(), model.FamilyClient, model.FamilyAwait)
	subsets := [][]model.Family{all}
	for i := range all {
		subsets = append(subsets, all[i:i+1], slices.Concat(all[:i], all[i+1:]))
	}
	for i, families := range subsets {
		options := resolve.Options{OutputDir: t.TempDir(), OutputPkg: "github.com/waiter-gen/waiter-gen/generators/out", OutputFile: model.DefaultOutputFile, Families: families, Gomega: i%3 == 0}
		packages := resolve.Packages(program, options)
		if err := program.Faults.Err(); err != nil {
			t.Fatal(err)
		}
		src, err := File(program.Universe, packages[0], "")
		if err != nil {
			t.Fatal(err)
		}
		file, err := parser.ParseFile(token.NewFileSet(), "", src, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}

		declared, locals, mentions := survey(file)
		if diff := cmp.Diff(slices.Sorted(slices.Values(packages[0].Names())), slices.Sorted(maps.Keys(declared))); diff != "" {
			t.Errorf("%v: the names checked for collisions (-) are not those declared (+):\n%s", families, diff)
		}
		for name, doc := range declared {
			if token.IsExported(name) && doc == nil {
				t.Errorf("%v: %s has no doc comment", families, name)
			}
			if !token.IsExported(name) && mentions[name] < 2 {
				t.Errorf("%v: %s is unused", families, name)
			}
		}
		for name := range locals {
			if !slices.Contains(templateLocals, name) {
				t.Errorf("%v: %s could hide an import; add it to templateLocals", families, name)
			}
		}
	}
}

// survey returns a file's package-level names with their comments, its local names, and how often each name occurs.
func survey(file *ast.File) (declared map[string]*ast.CommentGroup, locals map[string]bool, mentions map[string]int) {
	declared = map[string]*ast.CommentGroup{}
	locals = map[string]bool{}
	mentions = map[string]int{}
	local := func(expr ast.Expr) {
		if name, ok := expr.(*ast.Ident); ok && !name.IsExported() {
			locals[name.Name] = true
		}
	}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.Ident:
			mentions[node.Name]++
		case *ast.FuncDecl:
			if node.Recv == nil && node.Name.Name != "init" { // That collides with nothing.
				declared[node.Name.Name] = node.Doc
			}
		case *ast.GenDecl:
			if spec, ok := node.Specs[0].(*ast.TypeSpec); ok {
				declared[spec.Name.Name] = node.Doc
			}
		case *ast.ValueSpec:
			declared[node.Names[0].Name] = node.Doc
		case *ast.Field:
			for _, name := range node.Names {
				local(name)
			}
		case *ast.AssignStmt:
			for _, left := range node.Lhs {
				local(left)
			}
		case *ast.RangeStmt:
			local(node.Value)
		}
	}
	return declared, locals, mentions
}
