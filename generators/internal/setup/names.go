package setup

import (
	"go/ast"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// names spells new code for one file: it uses the file's own names for what that imports, and declares none that is in use.
type names struct {
	taken    map[string]bool
	imported map[string]string
	added    map[string]string
}

// newNames returns the names for the suite's file, or for a new file if the suite is the zero value.
func newNames(s suite) *names {
	n := &names{taken: map[string]bool{}, imported: map[string]string{}, added: map[string]string{}}
	if s.file == nil {
		return n
	}
	for importPath, local := range s.imports {
		if local != "_" {
			n.imported[importPath] = local
			n.taken[local] = true
		}
	}
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			ast.Inspect(node.X, visit)
			return false
		case *ast.Ident:
			n.taken[node.Name] = true
		}
		return true
	}
	for _, decl := range s.syntax.Decls {
		ast.Inspect(decl, visit)
	}
	for _, f := range s.neighbours {
		for _, decl := range f.syntax.Decls {
			n.takeDeclared(decl)
		}
	}
	return n
}

func (n *names) takeDeclared(decl ast.Decl) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		n.taken[decl.Name.Name] = n.taken[decl.Name.Name] || decl.Recv == nil
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				n.taken[spec.Name.Name] = true
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					n.taken[name.Name] = true
				}
			}
		}
	}
}

// declare returns the first of the choices that is free, or else the last with a number.
func (n *names) declare(choices ...string) string {
	last := choices[len(choices)-1]
	for i := 0; ; i++ {
		if i == len(choices) {
			choices = append(choices, last+strconv.Itoa(i+1))
		}
		if !n.taken[choices[i]] {
			n.taken[choices[i]] = true
			return choices[i]
		}
	}
}

// qualifier returns what precedes a package's names, as in "waiter.". If the file lacks the import, it is added under one of
// the choices, of which "." is for a dot import.
func (n *names) qualifier(importPath string, choices ...string) string {
	local, ok := n.imported[importPath]
	if !ok {
		if local = choices[0]; local != "." {
			local = n.declare(choices...)
		}
		n.imported[importPath], n.added[importPath] = local, local
	}
	if local == "." {
		return ""
	}
	return local + "."
}

// importSpecs returns the imports that were added, with the standard library's first.
func (n *names) importSpecs() string {
	var standard, others []string
	for _, importPath := range slices.Sorted(maps.Keys(n.added)) {
		spec := strconv.Quote(importPath)
		if local := n.added[importPath]; local != path.Base(importPath) {
			spec = local + " " + spec
		}
		if strings.Contains(importPath, "/") {
			others = append(others, spec)
		} else {
			standard = append(standard, spec)
		}
	}
	return strings.Join(append(standard, others...), "\n")
}
