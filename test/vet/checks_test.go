package vet

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/golangci/plugin-module-register/register"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/waiter-gen/waiter-gen/analysis/checks"
	_ "github.com/waiter-gen/waiter-gen/analysis/golangci"
)

var update = flag.Bool("update", false, "rewrite testdata/fixed")

// A line that must be reported ends in "// want check", or in "// want check+fix" if a fix must be suggested.
var wantComment = regexp.MustCompile(` +// want (\S+)`)

type edit struct {
	from, to int
	text     string
}

// load compiles packages of testdata, with some of their files replaced.
func load(t *testing.T, overlay map[string][]byte, patterns ...string) []*packages.Package {
	t.Helper()
	// With Config.Overlay, every dependency would be type-checked from source. The go command's own overlay has the compiler do it.
	dir, replaced := t.TempDir(), map[string]string{}
	for name, content := range overlay {
		replaced[name] = filepath.Join(dir, filepath.Base(name))
		require.NoError(t, os.WriteFile(replaced[name], content, 0o644))
	}
	index, err := json.Marshal(map[string]any{"Replace": replaced})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "overlay.json"), index, 0o644))

	pkgs, err := packages.Load(&packages.Config{
		Mode: packages.LoadSyntax, Dir: "testdata", BuildFlags: []string{"-overlay", filepath.Join(dir, "overlay.json")},
		ParseFile: func(fset *token.FileSet, name string, content []byte) (*ast.File, error) {
			if fixed, ok := overlay[name]; ok {
				content = fixed
			}
			return parser.ParseFile(fset, name, content, parser.ParseComments)
		},
	}, patterns...)
	require.NoError(t, err)
	require.Len(t, pkgs, len(patterns))
	for _, pkg := range pkgs {
		require.Empty(t, pkg.Errors)
	}
	return pkgs
}

// analyze returns the findings in the form of wanted, and the edits for each file.
func analyze(t *testing.T, analyzers []*analysis.Analyzer, pkgs []*packages.Package) (found []string, edits map[string][]edit) {
	t.Helper()
	graph, err := checker.Analyze(analyzers, pkgs, nil)
	require.NoError(t, err)
	edits = map[string][]edit{}
	for _, action := range graph.Roots {
		require.NoError(t, action.Err)
		for _, d := range action.Diagnostics {
			file, at := action.Package.Fset.File(d.Pos), action.Package.Fset.Position(d.Pos)
			finding := fmt.Sprintf("%s:%d %s", filepath.Base(at.Filename), at.Line, action.Analyzer.Name)
			for _, fix := range d.SuggestedFixes {
				finding += "+fix"
				for _, e := range fix.TextEdits {
					edits[file.Name()] = append(edits[file.Name()], edit{file.Offset(e.Pos), file.Offset(e.End), string(e.NewText)})
				}
			}
			found = append(found, finding)
		}
	}
	return found, edits
}

func wanted(t *testing.T, pkgs []*packages.Package) (want []string) {
	t.Helper()
	for _, pkg := range pkgs {
		for _, name := range pkg.GoFiles {
			for i, line := range bytes.Split(read(t, name), []byte("\n")) {
				if match := wantComment.FindSubmatch(line); match != nil {
					want = append(want, fmt.Sprintf("%s:%d %s", filepath.Base(name), i+1, match[1]))
				}
			}
		}
	}
	require.NotEmpty(t, want)
	return want
}

func read(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return content
}

// edited returns a file after its edits, without the comments that want findings. Like edits count once, as in go vet.
func edited(t *testing.T, name string, edits []edit) []byte {
	t.Helper()
	content := read(t, name)
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(b.from, a.from) })
	for _, e := range slices.Compact(edits) {
		content = slices.Replace(content, e.from, e.to, []byte(e.text)...)
	}
	content, err := format.Source(wantComment.ReplaceAll(content, nil))
	require.NoError(t, err)
	return content
}

func TestFindingsAndFixes(t *testing.T) {
	pkgs := load(t, nil, "./cases", "./wrong")
	found, edits := analyze(t, checks.All(), pkgs)
	t.Run("what is wanted is reported, and nothing else", func(t *testing.T) {
		require.ElementsMatch(t, wanted(t, pkgs), found)
	})
	t.Run("the fixes compile, and leave nothing to fix", func(t *testing.T) {
		overlay := map[string][]byte{}
		for name := range edits {
			overlay[name] = edited(t, name, edits[name])
		}
		left, more := analyze(t, checks.All(), load(t, overlay, "./cases", "./wrong"))
		require.Empty(t, more)
		require.Len(t, left, len(found)-strings.Count(strings.Join(found, " "), "+fix"))
	})
	t.Run("the fixed waits that are run are what the fixes give", func(t *testing.T) {
		wrong := pkgs[slices.IndexFunc(pkgs, func(pkg *packages.Package) bool { return pkg.Name == "waits" })]
		for _, name := range wrong.GoFiles {
			golden, got := filepath.Join("testdata", "fixed", filepath.Base(name)), edited(t, name, edits[name])
			if *update {
				require.NoError(t, os.WriteFile(golden, got, 0o644))
			}
			require.Equal(t, string(read(t, golden)), string(got))
		}
	})
}

func TestTheManualsExamples(t *testing.T) {
	name, err := filepath.Abs("testdata/manual/manual.go")
	require.NoError(t, err)
	source, page := string(read(t, name)), string(read(t, "../../docs/vet.md"))
	for _, check := range checks.All() {
		example := regexp.MustCompile("(?s)\n### " + check.Name + "\n[^#]*?```go\n// Wrong\n(.*?)// Right\n(.*?)```").FindStringSubmatch(page)
		require.NotNil(t, example, "%s has no wrong and right example", check.Name)
		source += fmt.Sprintf("//line %s.go:1\nfunc _() {\n%s}\n//line right.go:1\nfunc _() {\n%s}\n", check.Name, example[1], example[2])
	}
	found, _ := analyze(t, checks.All(), load(t, map[string][]byte{name: []byte(source)}, "./manual"))
	require.Len(t, found, len(checks.All()))
	for i, check := range checks.All() {
		require.Regexp(t, "^"+check.Name+`\.go:\d+ `+check.Name, found[i])
	}
}

func TestPlugin(t *testing.T) {
	newPlugin, err := register.GetPlugin("waitervet")
	require.NoError(t, err)
	pkgs := load(t, nil, "./allbodies")
	run := func(settings any) []string {
		plugin, err := newPlugin(settings)
		require.NoError(t, err)
		require.Equal(t, register.LoadModeTypesInfo, plugin.GetLoadMode())
		analyzers, err := plugin.BuildAnalyzers()
		require.NoError(t, err)
		found, _ := analyze(t, analyzers, pkgs)
		return found
	}
	require.ElementsMatch(t, wanted(t, pkgs), run(map[string]any{"outerassert-all": true}))
	require.Empty(t, run(map[string]any{"outerassert-all": true, "disable": []any{"outerassert"}}))
	require.Empty(t, run(nil))

	_, err = newPlugin(map[string]any{"disable": []any{"noreed"}})
	require.ErrorContains(t, err, `no check "noreed"`)
	_, err = newPlugin(map[string]any{"enable": true})
	require.ErrorContains(t, err, `unknown field "enable"`)
}
