package load

import (
	"fmt"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/packages"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
)

// moduleDir is a module on disk.
type moduleDir struct {
	dir, path string
}

// moduleOf returns the module that holds an absolute directory, which need not exist.
func moduleOf(dir string) (moduleDir, bool) {
	for ; ; dir = filepath.Dir(dir) {
		if gomod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			return moduleDir{dir, modfile.ModulePath(gomod)}, true
		}
		if dir == filepath.Dir(dir) {
			return moduleDir{}, false
		}
	}
}

func (m moduleDir) importPath(dir string) string {
	return path.Join(m.path, filepath.ToSlash(strings.TrimPrefix(dir, m.dir)))
}

// otherModules returns a fault for each module, other than that of the working directory, that has API packages where
// the pattern points but that go list did not return. The go command stops at a go.mod without a word.
func otherModules(pattern string, roots []*packages.Package) []fault.Fault {
	wd, err := os.Getwd()
	if err != nil {
		return nil
	}
	main, _ := moduleOf(wd)
	dirs := normalize(pattern)
	if !isDirectory(pattern) {
		below, ok := strings.CutPrefix(dirs, main.path+"/")
		if !ok {
			return nil
		}
		dirs = path.Join(filepath.ToSlash(main.dir), below)
	}
	top, _, wildcard := strings.Cut(dirs, "...")
	if wildcard {
		top = path.Dir(top)
	}
	top = filepath.FromSlash(top)
	matches := matcher(dirs)

	var faults []fault.Fault
	reported := map[moduleDir]bool{main: true}
	// What cannot be read is not known to be left out, so errors are passed over.
	_ = filepath.WalkDir(top+string(filepath.Separator), func(dir string, entry fs.DirEntry, _ error) error {
		if entry == nil || !entry.IsDir() {
			return nil
		}
		if dir = filepath.Clean(dir); dir != top && (!wildcard || IsOutsideWildcards(entry.Name())) {
			return fs.SkipDir
		}
		if !matches(filepath.ToSlash(dir)) {
			return nil
		}
		m, ok := moduleOf(dir)
		if !ok || reported[m] || isListed(m.importPath(dir), roots) || !declaresList(dir) {
			return nil
		}
		reported[m] = true
		name := m.importPath(dir)
		if wildcard {
			name = m.path + "/..."
			if len(top) > len(m.dir) {
				name = m.importPath(top) + "/..."
			}
		}
		cause := fmt.Sprintf("%s leaves out %s, which is in a module of its own", pattern, m.importPath(dir))
		if !wildcard {
			cause = fmt.Sprintf("cannot load %s, which is in a module of its own", pattern)
		}
		faults = append(faults, fault.Fault{
			Pos:    token.Position{Filename: filepath.Join(m.dir, "go.mod")},
			Cause:  cause,
			Remedy: workingModule().howToReach(m) + "name " + name,
		})
		return nil
	})
	return faults
}

// IsOutsideWildcards reports whether a pattern such as ./... passes over a directory of that name.
func IsOutsideWildcards(dir string) bool {
	return dir == "vendor" || dir == "testdata" || dir[0] == '.' || dir[0] == '_'
}

func isListed(importPath string, roots []*packages.Package) bool {
	return slices.ContainsFunc(roots, func(root *packages.Package) bool { return root.ID == importPath && len(root.GoFiles) > 0 })
}

var listDeclaration = regexp.MustCompile(`(?m)^type\s+[A-Z]\w*List\s|^\s+[A-Z]\w*List\s+(struct\b|=)`)

// declaresList reports whether a directory seems to declare a <Kind>List, so that a module of tools draws no warning.
func declaresList(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		if !strings.HasSuffix(entry.Name(), ".go") || strings.HasSuffix(entry.Name(), "_test.go") {
			return false
		}
		src, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		return err == nil && listDeclaration.Match(src)
	})
}
