package load

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/packages"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
)

// Build compiles the module's packages, without their tests, and returns the first few errors. It passes over the lack
// of the package unwritten.
func (m *Module) Build(unwritten string) error {
	roots, err := list([]string{filepath.Join(m.Dir, "...")}, packages.NeedImports|packages.NeedDeps|packages.NeedExportFile)
	if err != nil {
		return err
	}
	var errs []error
	packages.Visit(roots, nil, func(pkg *packages.Package) {
		if len(pkg.Errors) == 0 || pkg.ID == unwritten {
			return
		}
		first := pkg.Errors[0]
		if _, compiled, ok := strings.Cut(first.Msg, "# "+pkg.ID+"\n"); ok {
			line, _, _ := strings.Cut(compiled, "\n")
			errs = append(errs, &fault.Fault{Cause: line})
			return
		}
		f := &fault.Fault{Cause: listError(pkg)}
		if first.Pos != "" {
			f.Cause = first.Pos + ": " + f.Cause
		}
		if len(pkg.GoFiles)+len(pkg.IgnoredFiles) == 0 && !m.Holds(pkg.ID) {
			f.Remedy = "check the import, or run " + m.commandToFetch(pkg.ID)
		}
		errs = append(errs, f)
	})
	return errors.Join(errs[:min(len(errs), 5)]...)
}

// Located is a package that may have kinds.
type Located struct {
	Path, Dir string
	// Local says that its module is in the workspace, or replaced by a directory: it is worked on beside this one.
	Local bool
}

// Locate returns those packages among the patterns' that exist, and whose source speaks of a list. It parses none.
func Locate(patterns []string) ([]Located, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	listed, err := list(patterns, packages.NeedModule)
	var located []Located
	for _, pkg := range listed {
		m := pkg.Module
		if m == nil {
			continue
		}
		local := m.Main || m.Replace != nil && modfile.IsDirectoryPath(m.Replace.Path)
		if local && declaresList(pkg.Dir) || !local && slices.ContainsFunc(pkg.GoFiles, mentionsListMeta) {
			located = append(located, Located{Path: pkg.ID, Dir: pkg.Dir, Local: local})
		}
	}
	return located, err
}

func mentionsListMeta(file string) bool {
	src, _ := os.ReadFile(file)
	return bytes.Contains(src, []byte("ListMeta"))
}
