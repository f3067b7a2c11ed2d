// Package render turns the model of an output package into formatted Go source, in memory.
//
// It is a stage of the waiter-gen command, not a public API.
package render

import (
	"bytes"
	"fmt"
	"go/format"
	"io"
	"strconv"
	"sync"
	"text/template"

	"k8s.io/gengo/v2/generator"
	"k8s.io/gengo/v2/namer"
	"k8s.io/gengo/v2/types"

	"github.com/waiter-gen/waiter-gen/generators/internal/stamp"
	"github.com/waiter-gen/waiter-gen/generators/model"
	"github.com/waiter-gen/waiter-gen/templates"
)

var parseTemplates = sync.OnceValues(func() (*template.Template, error) {
	return template.New("").Funcs(new(helpers).funcs()).ParseFS(templates.FS, "*.go.tmpl")
})

// File returns the source of a package's generated file. licence is Go comments, or empty.
func File(universe types.Universe, pkg *model.Package, licence string) ([]byte, error) {
	parsed, err := parseTemplates()
	if err != nil {
		return nil, err
	}
	g := &helpers{pkg: pkg, kinds: map[*types.Type]*model.Kind{}, imports: newImportTracker(pkg)}
	g.raw = namer.NewRawNamer(pkg.Path, g.imports)
	if g.templates, err = parsed.Clone(); err != nil {
		return nil, err
	}
	g.templates.Funcs(g.funcs())

	var file memoryFile
	context := &generator.Context{Universe: universe, FileTypes: map[string]generator.FileType{generator.GoFileType: &file}}
	for _, kind := range pkg.Kinds {
		g.kinds[kind.Type] = kind
		context.Order = append(context.Order, kind.Type)
	}
	header := licence + "\n\n" + stamp.Generated + "\n"
	if pkg.Origin != nil {
		header += pkg.Origin.Comment() + "\n"
	}
	err = context.ExecuteTarget(generator.SimpleTarget{
		PkgName:        pkg.Name,
		PkgPath:        pkg.Path,
		PkgDir:         ".", // gengo creates this directory, and rendering must not touch the disk.
		HeaderComment:  []byte(header),
		GeneratorsFunc: func(*generator.Context) []generator.Generator { return []generator.Generator{g} },
	})
	return file.source, err
}

// helpers is the gengo generator of one file.
type helpers struct {
	generator.GoGenerator
	pkg       *model.Package
	kinds     map[*types.Type]*model.Kind
	imports   *namer.DefaultImportTracker
	raw       namer.Namer
	templates *template.Template
}

func (g *helpers) funcs() template.FuncMap {
	funcs := template.FuncMap{
		"quote":    strconv.Quote,
		"literal":  literal,
		"comment":  comment,
		"yielding": func() string { return stamp.Yielding },
		"raw":      func(t *types.Type) string { return g.raw.Name(t) },
		"asString": func(t *types.Type, variable string) string {
			if t == types.String {
				return variable
			}
			return "string(" + variable + ")"
		},
	}
	for name, importPath := range templateImports {
		funcs[name] = func() string { return g.use(importPath) }
	}
	return funcs
}

// use imports a package and returns its name in the file.
func (g *helpers) use(importPath string) string {
	g.imports.AddSymbol(types.Name{Package: importPath})
	return g.imports.LocalNameOf(importPath)
}

// kindData is the data passed to the templates for one kind.
type kindData struct {
	*model.Kind
	Package *model.Package
	// Noun is the kind's name in prose.
	Noun string
	// Go types, as the file spells them.
	Object, ObjectList, Client, Condition string
	// State is set by In.
	State *model.State
}

// In returns the data for rendering one of the kind's states.
func (d kindData) In(state *model.State) kindData {
	d.State = state
	return d
}

func (g *helpers) GenerateType(_ *generator.Context, t *types.Type, w io.Writer) error {
	kind := g.kinds[t]
	waiter := g.use(templateImports["waiter"])
	data := kindData{Kind: kind, Package: g.pkg, Noun: t.Name.Name, Object: "*" + g.raw.Name(t), ObjectList: "*" + g.raw.Name(kind.List)}
	data.Client = waiter + ".Client[" + data.ObjectList + "]"
	data.Condition = waiter + ".Condition[" + data.Object + "]"
	if err := g.templates.ExecuteTemplate(w, "kind.go.tmpl", data); err != nil {
		return err
	}
	for _, family := range g.pkg.Families {
		if err := g.templates.ExecuteTemplate(w, string(family)+".go.tmpl", data); err != nil {
			return err
		}
	}
	return nil
}

func (g *helpers) Finalize(_ *generator.Context, w io.Writer) error {
	for _, shared := range []struct {
		template string
		wanted   bool
	}{
		{"await_shared.go.tmpl", g.pkg.Has(model.FamilyAwait)},
		{"that.go.tmpl", g.pkg.That},
		{"gomega.go.tmpl", g.pkg.GomegaType != ""},
		{"controller_runtime.go.tmpl", g.pkg.Reader != ""},
	} {
		if !shared.wanted {
			continue
		}
		if err := g.templates.ExecuteTemplate(w, shared.template, g.pkg); err != nil {
			return err
		}
	}
	return nil
}

func (g *helpers) Imports(*generator.Context) []string {
	return g.imports.ImportLines()
}

// memoryFile replaces gengo's file assembly, which writes to disk and runs goimports and gofmt.
type memoryFile struct {
	source []byte
}

func (m *memoryFile) AssembleFile(f *generator.File, _ string) (err error) {
	var src bytes.Buffer
	fmt.Fprintf(&src, "%s\npackage %s\n\n%s", f.Header, f.PackageName, importBlock(f.Imports))
	src.Write(f.Body.Bytes())
	if m.source, err = format.Source(src.Bytes()); err != nil {
		return fmt.Errorf("the generated code does not parse, which is a bug in waiter-gen: %w", err)
	}
	return nil
}
