package render

import (
	"go/token"
	gotypes "go/types"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/gengo/v2/generator"
	"k8s.io/gengo/v2/namer"
	"k8s.io/gengo/v2/types"

	"github.com/waiter-gen/waiter-gen/generators/model"
)

// templateImports maps the preferred name of each package that the templates use to its import path.
var templateImports = map[string]string{
	"context":    "context",
	"slices":     "slices",
	"time":       "time",
	"gomega":     "github.com/onsi/gomega",
	"waiter":     "github.com/waiter-gen/waiter-gen/runtime/waiter",
	"metav1":     "k8s.io/apimachinery/pkg/apis/meta/v1",
	"schema":     "k8s.io/apimachinery/pkg/runtime/schema",
	"watch":      "k8s.io/apimachinery/pkg/watch",
	"ctrlcache":  "sigs.k8s.io/controller-runtime/pkg/cache",
	"ctrlclient": "sigs.k8s.io/controller-runtime/pkg/client",
	"event":      "sigs.k8s.io/controller-runtime/pkg/event",
	"predicate":  "sigs.k8s.io/controller-runtime/pkg/predicate",
}

// templateLocals are the parameters and variables that the templates declare. An import with one of these names would
// be shadowed.
var templateLocals = strings.Fields(`a actual all await awaiter body c client collector condition conditionType conditions count ctx e g h handler i
	args err expect extra format helper list matcher objects offset patch t timeout with
	into key more name namespace obj ok options period phases predicates reader request s selector status`)

var (
	notAlphanumeric = regexp.MustCompile(`[^a-z0-9]`)
	startsAsVersion = regexp.MustCompile(`^v\d`)
)

// newImportTracker returns a tracker that gives imports their customary names, such as corev1, unless that would
// collide with another name in the package.
func newImportTracker(pkg *model.Package) *namer.DefaultImportTracker {
	tracker := generator.NewImportTrackerForPackage(pkg.Path)
	taken := map[string]bool{"init": true, "main": true}
	for _, name := range slices.Concat(pkg.Taken, pkg.Names(), templateLocals, gotypes.Universe.Names()) {
		taken[name] = true
	}
	tracker.LocalName = func(symbol types.Name) string {
		free := func(name string) bool {
			_, imported := tracker.PathOf(name)
			owner, reserved := templateImports[name]
			return token.IsIdentifier(name) && !taken[name] && !imported && (!reserved || owner == symbol.Package)
		}
		for name, importPath := range templateImports {
			if importPath == symbol.Package && free(name) {
				return name
			}
		}
		name := ""
		for i, element := range slices.Backward(strings.Split(symbol.Package, "/")) {
			bareVersion := name == "" && i > 0 && startsAsVersion.MatchString(element)
			if name = notAlphanumeric.ReplaceAllString(strings.ToLower(element), "") + name; !bareVersion && free(name) {
				return name
			}
		}
		for name = "pkg" + name; !free(name); {
			name += "_"
		}
		return name
	}
	tracker.PrintImport = func(importPath, name string) string {
		if templateImports[name] == importPath && name == path.Base(importPath) {
			return strconv.Quote(importPath)
		}
		return name + " " + strconv.Quote(importPath)
	}
	// Add the imports in order of path, so that adding a kind does not make two packages swap names.
	for _, kind := range slices.SortedFunc(slices.Values(pkg.Kinds), func(a, b *model.Kind) int {
		return strings.Compare(a.Type.Name.Package, b.Type.Name.Package)
	}) {
		tracker.AddType(kind.Type)
	}
	return tracker
}

// importBlock groups import lines as goimports does. Formatting sorts each group.
func importBlock(lines map[string]struct{}) string {
	var standard, others []string
	for line := range lines {
		_, importPath, _ := strings.Cut(line, `"`)
		if host, _, _ := strings.Cut(importPath, "/"); strings.Contains(host, ".") {
			others = append(others, line)
		} else {
			standard = append(standard, line)
		}
	}
	return "import (\n" + strings.Join(standard, "\n") + "\n\n" + strings.Join(others, "\n") + "\n)\n"
}
