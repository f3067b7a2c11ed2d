// Package setup plans what --init does. It reads a module's source to choose the kinds and flags of a new output
// package, and words the lines that its suite needs. It writes nothing.
package setup

import (
	"errors"
	"fmt"
	"go/format"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/module"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/model"
)

const (
	builtinAPIs          = "k8s.io/api/"
	clientsetPkg         = "k8s.io/client-go/kubernetes"
	controllerRuntimePkg = "sigs.k8s.io/controller-runtime"
	clientPkg            = controllerRuntimePkg + "/pkg/client"
	ginkgoPkg            = "github.com/onsi/ginkgo/v2"
	gomegaPkg            = "github.com/onsi/gomega"
	testifyPkg           = "github.com/stretchr/testify"

	ourModule  = "github.com/waiter-gen/waiter-gen"
	ourCommand = ourModule + "/cmd/waiter-gen"
	waiterPkg  = ourModule + "/runtime/waiter"
	journalPkg = ourModule + "/runtime/journal"
)

// Plan is a new output package.
type Plan struct {
	// Dir is absolute.
	Dir string
	// Flags choose the families.
	Flags []string
	// Includes are the +waiter:include lines of doc.go.
	Includes []string

	importPath string
	module     *load.Module
	source     *source
	kinds      []*kind
	roots      []string
	tool       tool
	// suites holds the likeliest first.
	suites []suite
	// await says that Await is generated, and typed that the waits for a clientset are.
	await, typed bool
}

// New plans a package in dir, for the module that holds it. The patterns name APIs to take besides the module's own.
// compiling is called before the one step that can be slow, and its result after it.
func New(dir string, patterns []string, compiling func() (done func())) (*Plan, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	p := &Plan{Dir: dir, module: load.OpenModule(dir)}
	if err := p.checkDir(); err != nil {
		return nil, err
	}
	if p.source, err = readSource(p.module); err == nil {
		done := compiling()
		err = p.module.Build(p.importPath)
		done()
	}
	if err != nil {
		return nil, errors.Join(err, fmt.Errorf("%s does not build; mend that and run --init again", p.module.Path))
	}

	found, err := p.findKinds(patterns)
	if err != nil {
		return nil, err
	}
	if p.kinds = nameKinds(found); len(p.kinds) == 0 || !p.kinds[0].own {
		return nil, p.noAPI(found)
	}
	p.roots = p.apiRoots(found)
	p.Includes = p.includes()
	p.suites = p.findSuites()
	p.tool = p.findTool()
	p.chooseFlags()
	return p, nil
}

func (p *Plan) checkDir() error {
	fail := func(cause, remedy string) error {
		return &fault.Fault{Cause: shortPath(p.Dir) + " " + cause, Remedy: remedy}
	}
	const another = "give --init a new directory, such as test/waiters"
	if p.module.Dir == "" {
		return fail("is in no module", "run --init in the module that has the tests, with a directory such as test/waiters")
	}
	if remedy := p.module.HowToEnter(); remedy != "" {
		return fail("is in a module that the go command does not see from here", remedy)
	}
	entries, err := os.ReadDir(p.Dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return fail("cannot be used: "+errors.Unwrap(err).Error(), another)
	case exists(filepath.Join(p.Dir, model.DefaultOutputFile)):
		return fail("is set up already", "to generate again, run "+p.generateCommand())
	}
	for _, entry := range entries {
		if entry.Name()[0] != '.' {
			return fail("is in use: it has "+entry.Name(), another)
		}
	}
	if p.importPath, err = load.ImportPath(p.Dir); err != nil {
		return err
	}
	below := strings.TrimPrefix(load.Relative(p.module.Dir, p.Dir), "./")
	if module.CheckImportPath(below) != nil || slices.ContainsFunc(strings.Split(below, "/"), load.IsOutsideWildcards) {
		return fail("cannot hold a package that go generate ./... finds", another)
	}
	return nil
}

// chooseFlags asks only for what the module has the libraries for, so that the output adds none to go.mod.
func (p *Plan) chooseFlags() {
	p.await = p.source.importsBelow(controllerRuntimePkg)
	p.typed = !p.source.imports[clientPkg] && !p.source.imports[controllerRuntimePkg]
	if len(p.suites) > 0 {
		p.typed = p.suites[0].find(clientRole) == nil && p.suites[0].find(clientsetRole) != nil || !p.await
	}
	if p.await {
		p.Flags = append(p.Flags, "--await")
	}
	if p.source.importsBelow(gomegaPkg) {
		p.Flags = append(p.Flags, "--gomega")
	}
	families := "conditions,ready"
	if p.typed {
		families += ",state,list,deleted"
	} else if slices.ContainsFunc(p.kinds, func(k *kind) bool { return k.HasStates }) {
		families += ",state"
	}
	p.Flags = append(p.Flags, "--helpers", families)
}

// Patterns returns the packages of the command line, for a run in the absolute directory from.
func (p *Plan) Patterns(from string) []string {
	var patterns []string
	for _, root := range p.roots {
		patterns = append(patterns, load.Relative(from, filepath.Join(p.module.Dir, root))+"/...")
	}
	return patterns
}

// UsualHeader returns where kubebuilder and code-generator projects keep their licence header.
func (p *Plan) UsualHeader() string {
	return filepath.Join(p.module.Dir, "hack", "boilerplate.go.txt")
}

// DocPath is where Doc goes.
func (p *Plan) DocPath() string { return filepath.Join(p.Dir, "doc.go") }

// Doc returns doc.go, which starts with licence. headerFile is absolute, or empty.
func (p *Plan) Doc(licence, headerFile string) ([]byte, error) {
	name := model.PackageName(p.importPath)
	doc := licence + "\n\n// Package " + name + " holds the helpers that waiter-gen writes.\n"
	if len(p.Includes) > 0 {
		doc += "//\n// " + strings.Join(p.Includes, "\n// ") + "\n"
	}
	words := slices.Concat(p.tool.command, p.Flags)
	if headerFile != "" {
		words = append(words, "--go-header-file", load.Relative(p.Dir, headerFile))
	}
	doc += "package " + name + "\n\n//go:generate"
	for _, word := range append(words, p.Patterns(p.Dir)...) {
		word = strings.ReplaceAll(word, "$", "${DOLLAR}")
		if quoted := strconv.Quote(word); strings.ContainsAny(quoted, ` \`) {
			word = quoted
		}
		doc += " " + word
	}
	return format.Source([]byte(doc + "\n"))
}

func (p *Plan) generateCommand() string {
	wd, _ := os.Getwd()
	return "go generate " + shellWord(load.Relative(wd, p.Dir))
}

// canImport reports whether the rule for internal packages lets the package in dir import the new one.
func (p *Plan) canImport(dir string) bool {
	i := strings.LastIndex(p.importPath+"/", "/internal/")
	return i < 0 || isBelow(p.importPathOf(dir), p.importPath[:i])
}

func (p *Plan) importPathOf(dir string) string {
	return path.Join(p.module.Path, load.Relative(p.module.Dir, dir))
}

func shortPath(name string) string { return fault.ShortPath(name) }
