package setup

import (
	"cmp"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
)

// role is what a statement makes from a *rest.Config.
type role int

const (
	clientRole role = iota + 1
	clientsetRole
	managerRole
)

func roleOf(constructor use) role {
	switch constructor {
	case use{clientPkg, "New"}, use{clientPkg, "NewWithWatch"}:
		return clientRole
	case use{controllerRuntimePkg, "NewManager"}, use{controllerRuntimePkg + "/pkg/manager", "New"}:
		return managerRole
	}
	if constructor.name == "NewForConfig" || constructor.name == "NewForConfigOrDie" {
		return clientsetRole
	}
	return 0
}

// suite is a declaration of a test file that makes clients.
type suite struct {
	*file
	sites []*site
	// neighbours are the files of its package, itself among them.
	neighbours []*file
}

// site is a statement such as k8sClient, err = client.New(cfg, options).
type site struct {
	role      role
	statement *ast.AssignStmt
	call      *ast.CallExpr
	// end is that of the statement, or of the check of its error.
	end token.Pos
}

func (s suite) find(wanted role) *site {
	if i := slices.IndexFunc(s.sites, func(site *site) bool { return site.role == wanted }); i >= 0 {
		return s.sites[i]
	}
	return nil
}

func (s suite) size() (bytes int) {
	for _, f := range s.neighbours {
		bytes += len(f.src)
	}
	return bytes
}

// findSuites returns one suite for each package of tests that makes a client and could import the new package. The
// largest that also runs a manager comes first.
func (p *Plan) findSuites() []suite {
	type packageID struct{ dir, name string }
	idOf := func(f *file) packageID { return packageID{filepath.Dir(f.path), f.syntax.Name.Name} }
	packages := map[packageID][]*file{}
	for _, f := range p.source.tests {
		packages[idOf(f)] = append(packages[idOf(f)], f)
	}

	var suites []suite
	for _, f := range p.source.tests {
		id := idOf(f)
		isAPI := slices.ContainsFunc(p.kinds, func(k *kind) bool { return k.Package.Path == p.importPathOf(id.dir) })
		if isAPI && !strings.HasSuffix(id.name, "_test") || !p.canImport(id.dir) || f.imports[journalPkg] != "" {
			continue
		}
		for _, decl := range f.syntax.Decls {
			if sites := f.sites(decl); len(sites) > 0 {
				suites = append(suites, suite{f, sites, packages[id]})
			}
		}
	}
	isEntry := func(s suite) bool {
		return strings.HasSuffix(s.path, "suite_test.go") || strings.HasSuffix(s.path, "main_test.go")
	}
	slices.SortStableFunc(suites, func(a, b suite) int {
		return cmp.Or(trueFirst(isEntry(a), isEntry(b)), trueFirst(a.find(managerRole) != nil, b.find(managerRole) != nil),
			trueFirst(a.find(clientRole) != nil, b.find(clientRole) != nil), cmp.Compare(b.size(), a.size()))
	})
	seen := map[packageID]bool{}
	return slices.DeleteFunc(suites, func(s suite) bool {
		defer func() { seen[idOf(s.file)] = true }()
		return seen[idOf(s.file)]
	})
}

// sites returns the statements of a declaration that make a client or a manager, in order.
func (f *file) sites(decl ast.Decl) []*site {
	var sites []*site
	for node := range ast.Preorder(decl) {
		block, ok := node.(*ast.BlockStmt)
		if !ok {
			continue
		}
		for i, statement := range block.List {
			s := f.site(statement)
			if s == nil {
				continue
			}
			if results := s.statement.Lhs; len(results) == 2 && i+1 < len(block.List) && isCheckOf(block.List[i+1], f.text(results[1])) {
				s.end = block.List[i+1].End()
			}
			// In a block on one line, there is no line to add after.
			if f.line(s.end) < f.line(block.Rbrace) {
				sites = append(sites, s)
			}
		}
	}
	slices.SortFunc(sites, func(a, b *site) int { return cmp.Compare(a.call.Pos(), b.call.Pos()) })
	return sites
}

func (f *file) site(statement ast.Stmt) *site {
	assignment, ok := statement.(*ast.AssignStmt)
	if !ok || len(assignment.Rhs) != 1 || f.text(assignment.Lhs[0]) == "_" {
		return nil
	}
	call, ok := assignment.Rhs[0].(*ast.CallExpr)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	constructor, _ := f.callee(call.Fun)
	role := roleOf(constructor)
	// Await's own client is made from the same config, which must therefore be safe to name twice.
	if _, isCall := call.Args[0].(*ast.CallExpr); role == 0 || role != clientRole && isCall {
		return nil
	}
	return &site{role: role, statement: assignment, call: call, end: assignment.End()}
}

func isCheckOf(statement ast.Stmt, err string) bool {
	switch statement.(type) {
	case *ast.IfStmt, *ast.ExprStmt:
		for node := range ast.Preorder(statement) {
			if name, ok := node.(*ast.Ident); ok && name.Name == err {
				return true
			}
		}
	}
	return false
}

func (f *file) offset(pos token.Pos) int { return f.fset.PositionFor(pos, false).Offset }

func (f *file) line(pos token.Pos) int { return f.fset.PositionFor(pos, false).Line }

func (f *file) between(from, to token.Pos) string { return string(f.src[f.offset(from):f.offset(to)]) }

func (f *file) text(node ast.Node) string { return f.between(node.Pos(), node.End()) }

// rewrite returns the lines of a site up to its config, with that wrapped, and their numbers. A client becomes one that
// can watch.
func (f *file) rewrite(s *site, wrap func(config string) string) (code string, first, last int) {
	name, config := s.call.Fun.(*ast.SelectorExpr).Sel, s.call.Args[0]
	before := string(f.src[:f.offset(name.Pos())])
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ := strings.Cut(string(f.src[f.offset(config.End()):]), "\n")
	constructor := name.Name
	if s.role == clientRole {
		constructor = "NewWithWatch"
	}
	code = before + constructor + f.between(name.End(), config.Pos()) + wrap(f.text(config)) + after
	indent := before[:len(before)-len(strings.TrimLeft(before, " \t"))]
	code = strings.ReplaceAll(strings.ReplaceAll("\n"+code, "\r", ""), "\n"+indent, "\n")
	return code[1:], f.line(name.Pos()), f.line(config.End())
}
