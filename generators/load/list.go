package load

import (
	"fmt"
	"go/build"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/internal/spelling"
)

func list(patterns []string, mode packages.LoadMode, env ...string) ([]*packages.Package, error) {
	goflags, err := exec.Command("go", "env", "GOFLAGS").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("running the go command: %s; check that Go is installed and on the PATH", oneLine(err.Error()+" "+string(goflags)))
	}
	config := &packages.Config{Mode: mode | packages.NeedName | packages.NeedFiles, Env: append(os.Environ(), env...)}
	if strings.Contains(string(goflags), "-mod=mod") {
		// With -mod=mod, go list could edit the user's go.mod.
		config.BuildFlags = []string{"-mod=readonly"}
	}
	listed, err := packages.Load(config, patterns...)
	if err != nil {
		return nil, fmt.Errorf("listing packages: %s", oneLine(strings.TrimPrefix(err.Error(), "err: exit status 1: stderr: ")))
	}
	return listed, nil
}

// Gone returns those of the import paths that no longer name a package with Go files.
func Gone(paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	listed, err := list(paths, 0)
	if err != nil {
		return nil, err
	}
	var gone []string
	for _, pkg := range listed {
		// Other errors, such as a failed download, do not show that the package is gone.
		if cause := listError(pkg); len(pkg.GoFiles) == 0 && slices.ContainsFunc(absences, func(absence string) bool { return strings.Contains(cause, absence) }) {
			gone = append(gone, pkg.ID)
		}
	}
	return gone, nil
}

// absences are the messages with which go list says that a package does not exist.
var absences = []string{"no required module provides", "cannot find module providing", "does not contain package", "is not in std", "no Go files"}

// reportMissing reports the patterns that match no package. It ignores the other errors from go list. Those are about
// imports that we may never need, about stale generated files, or are syntax errors that the parser reports with a
// better position.
func reportMissing(patterns []string, included map[string]token.Position, roots []*packages.Package, faults *fault.List) {
	reported := map[string]bool{}
	inOtherModule := func(pattern string) bool {
		others := otherModules(pattern, roots)
		for _, f := range others {
			faults.Add(f.Pos, f.Cause, f.Remedy)
		}
		return len(others) > 0
	}
	for _, root := range roots {
		if root.ID == "command-line-arguments" {
			faults.Add(token.Position{}, "files were named instead of packages", "name their directory")
		} else if len(root.GoFiles) == 0 && len(root.Errors) > 0 {
			reported[root.ID] = true
			pos, isIncluded := included[root.ID]
			if others := otherModules(root.ID, roots); isIncluded && len(others) > 0 {
				faults.Add(pos, others[0].Cause, others[0].Remedy)
				continue
			}
			if len(root.IgnoredFiles) == 0 && inOtherModule(root.ID) {
				continue
			}
			remedy := "set the build tags that it needs in GOFLAGS"
			if len(root.IgnoredFiles) == 0 {
				remedy = suggestPackage(root.ID)
			}
			faults.Add(pos, fmt.Sprintf("cannot load %s: %s", root.ID, listError(root)), remedy)
		}
	}
	for _, pattern := range patterns {
		if !strings.Contains(pattern, "...") || reported[pattern] {
			continue
		}
		prefix, _, _ := strings.Cut(normalize(pattern), "...")
		if !slices.ContainsFunc(roots, func(root *packages.Package) bool {
			return !reported[root.ID] && strings.HasPrefix(spelledLike(pattern, root)+"/", prefix)
		}) && !inOtherModule(pattern) {
			faults.Add(token.Position{}, pattern+" matches no packages", suggestPackage(pattern))
		}
	}
}

// suggestPackage returns a remedy for a pattern that matches nothing. It tries up to three parent directories, closest
// first, and suggests a package below one of them that has a similar name.
func suggestPackage(pattern string) string {
	otherwise := "check the path"
	name, wildcard := strings.CutSuffix(normalize(pattern), "/...")
	if info, err := os.Stat(name); err == nil && info.IsDir() && !isDirectory(pattern) {
		return spelling.Suggest(pattern, []string{"./" + pattern}, otherwise)
	}
	if m := workingModule(); !isDirectory(pattern) && !m.Holds(name) {
		otherwise += "; if it is right, " + m.howToFetch(pattern)
		if m.isVendored() {
			return otherwise // The packages of a similar name are only the few that are vendored.
		}
	}
	parent := name
	for range 3 {
		if parent = path.Dir(parent); parent == "." || parent == path.Dir(parent) {
			break
		}
		listed, err := list([]string{parent + "/..."}, 0, "GOPROXY=off")
		if err != nil {
			break
		}
		var candidates []string
		for _, pkg := range listed {
			candidate := spelledLike(pattern, pkg)
			depth := strings.Count(name, "/") + 1
			if elements := strings.Split(candidate, "/"); wildcard && len(elements) > depth {
				candidate = strings.Join(elements[:depth], "/")
			}
			if len(pkg.GoFiles) > 0 && candidate != name && spelling.Distance(name, candidate) <= 4 {
				candidates = append(candidates, respell(pattern, candidate))
			}
		}
		if len(candidates) > 0 {
			return spelling.Suggest(pattern, candidates, otherwise)
		}
	}
	return otherwise
}

// matcher returns a function that reports whether a normalized pattern matches a name.
func matcher(pattern string) func(name string) bool {
	expr := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\ufffd")), `/\.\.\.`, `(/.*)?`)
	return regexp.MustCompile("^" + strings.ReplaceAll(expr, `\.\.\.`, `.*`) + "$").MatchString
}

func isDirectory(pattern string) bool {
	return build.IsLocalImport(filepath.ToSlash(pattern)) || filepath.IsAbs(pattern)
}

// normalize makes a pattern that names directories absolute, with slashes.
func normalize(pattern string) string {
	if wd, err := os.Getwd(); err == nil && isDirectory(pattern) && !filepath.IsAbs(pattern) {
		pattern = filepath.Join(wd, pattern)
	}
	return path.Clean(filepath.ToSlash(pattern))
}

// spelledLike names pkg as the normalized pattern would: by directory or by import path.
func spelledLike(pattern string, pkg *packages.Package) string {
	if isDirectory(pattern) {
		return filepath.ToSlash(pkg.Dir)
	}
	return pkg.ID
}

// respell is the reverse of normalize: it writes a suggested name in the style of the pattern that the user gave.
func respell(pattern, name string) string {
	if isDirectory(pattern) {
		name = filepath.ToSlash(fault.ShortPath(filepath.FromSlash(name)))
		if !isDirectory(name) {
			name = "./" + name
		}
	}
	if strings.HasSuffix(pattern, "/...") {
		name += "/..."
	}
	return name
}

func listError(pkg *packages.Package) string {
	if len(pkg.Errors) == 0 {
		return "it has no Go files"
	}
	// What follows is the go command's own advice, which the remedy replaces.
	cause, _, _ := strings.Cut(pkg.Errors[0].Msg, "; to add")
	cause, _, _ = strings.Cut(cause, "\n\t(Go version in go.")
	return oneLine(cause)
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
