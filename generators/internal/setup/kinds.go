package setup

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/version"

	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/model"
	"github.com/waiter-gen/waiter-gen/generators/resolve"
)

// kind is a kind that the new package could have helpers for.
type kind struct {
	resolve.Found
	// own says that its package is the module's or its neighbour's, or was named. All the kinds of such a package are taken.
	own      bool
	mentions int
	// name is its part of the helpers' names.
	name string
}

// findKinds returns the kinds of the module's own API packages and of those that the patterns name, then the others that
// it uses. Within each, the most used comes first.
func (p *Plan) findKinds(patterns []string) ([]*kind, error) {
	own := map[string]bool{}
	if len(patterns) > 0 {
		named, err := load.Packages(patterns)
		if err != nil {
			return nil, err
		}
		for _, pkg := range named.Inputs {
			own[pkg.Path] = true
		}
	}
	located, err := load.Locate(append(p.source.otherPackages(p.module), filepath.Join(p.module.Dir, "...")))
	if err != nil {
		return nil, err
	}
	paths := slices.Collect(maps.Keys(own))
	for _, pkg := range located {
		paths = append(paths, pkg.Path)
		own[pkg.Path] = own[pkg.Path] || pkg.Local || p.module.Holds(pkg.Path)
	}
	if len(paths) == 0 {
		return nil, nil
	}
	program, err := load.Packages(paths)
	if err != nil {
		return nil, err
	}

	var kinds []*kind
	for _, found := range resolve.Inventory(program, p.importPath) {
		k := &kind{Found: found, own: own[found.Package.Path], mentions: p.source.mentions(found.Package.Path, found.Kind)}
		if k.own || k.mentions > 0 && k.LeftOut == "" {
			kinds = append(kinds, k)
		}
	}
	slices.SortStableFunc(kinds, func(a, b *kind) int {
		return cmp.Or(trueFirst(a.own, b.own), trueFirst(!a.GivesWay, !b.GivesWay), trueFirst(!a.IsAlias, !b.IsAlias),
			cmp.Compare(b.mentions, a.mentions), version.CompareKubeAwareVersionStrings(b.Version, a.Version))
	})
	return kinds, nil
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// otherPackages returns the packages whose names the files use, less the standard library's.
func (s *source) otherPackages(m *load.Module) []string {
	paths := map[string]bool{}
	for name := range s.uses {
		host, _, _ := strings.Cut(name.pkg, "/")
		if strings.Contains(host, ".") || m.Holds(name.pkg) || slices.ContainsFunc(m.Siblings, func(sibling *load.Module) bool { return sibling.Holds(name.pkg) }) {
			paths[name.pkg] = true
		}
	}
	if m.Requires(strings.TrimSuffix(builtinAPIs, "/")) {
		for name := range s.resources {
			paths[name.pkg] = true
		}
	}
	return slices.Sorted(maps.Keys(paths))
}

// noAPI explains that the module has no kind of its own.
func (p *Plan) noAPI(kinds []*kind) error {
	cause := "found no API package in " + p.module.Path
	if len(kinds) > 0 && kinds[0].own {
		return fmt.Errorf("%s: %s.%s is left out, since %s; mend that and run --init again", cause, kinds[0].Package.Path, kinds[0].Kind, kinds[0].LeftOut)
	}
	example := builtinAPIs + "apps/v1"
	if len(kinds) > 0 {
		example = kinds[0].Package.Path
	}
	return fmt.Errorf("%s: no type embeds metav1.ObjectMeta and has a <Kind>List; run --init in the module that has the types, or name an API, as in --init %s %s",
		cause, shellWord(shortPath(p.Dir)), example)
}

// nameKinds gives each kind a name that collides with none before it, and returns those that get helpers.
func nameKinds(kinds []*kind) []*kind {
	// Every family counts, so that adding one later renames nothing.
	pkg := &model.Package{Families: append(model.DefaultFamilies(), model.FamilyClient, model.FamilyAwait), Gomega: true, That: true}
	taken := slices.Concat(pkg.AwaitNames(), model.AwaitOwnMethods())
	claim := func(name string) bool {
		k := &model.Kind{Name: name}
		names := k.AwaitMethods()
		for _, id := range pkg.Identifiers(k) {
			names = append(names, id.Name)
		}
		free := !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(taken, name) })
		if free {
			taken = append(taken, names...)
		}
		return free
	}

	var named []*kind
	for _, k := range kinds {
		if k.LeftOut != "" || slices.ContainsFunc(named, func(other *kind) bool { return other.Type == k.Type }) {
			continue
		}
		k.name = k.Kind
		if !claim(k.name) {
			if k.GivesWay && slices.ContainsFunc(named, func(other *kind) bool { return other.name == k.Kind && !other.GivesWay }) {
				continue
			}
			k.name = otherName(k, named, claim)
		}
		named = append(named, k)
	}
	return named
}

// otherName claims a name such as DatabaseV1beta1 for another version of a kind, or CoreService for another group's.
func otherName(k *kind, named []*kind, claim func(string) bool) string {
	name, suffix := resolve.GroupPrefix(k.Group)+k.Kind, model.CamelCase(k.Version)
	if i := slices.IndexFunc(named, func(other *kind) bool { return other.Kind == k.Kind && other.Group == k.Group }); i >= 0 {
		name, suffix = named[i].name+suffix, ""
	}
	for n, try := 1, name; ; n++ {
		if claim(try) {
			return try
		}
		if try = name + suffix; n > 1 {
			try += strconv.Itoa(n)
		}
	}
}

// apiRoots returns the directories such as api and pkg/apis that a ... pattern can stand for, so that a kind which is
// added later needs no edit. They are relative to the module, with slashes.
func (p *Plan) apiRoots(kinds []*kind) []string {
	usable := map[string]bool{}
	for _, k := range kinds {
		if root := p.rootOf(k); root != "" && k.LeftOut == "" {
			usable[root] = true
		}
	}
	for _, k := range kinds {
		if k.LacksGroup {
			delete(usable, p.rootOf(k))
		}
	}
	for _, modFile := range p.source.modFiles {
		maps.DeleteFunc(usable, func(root string, _ bool) bool {
			return filepath.Base(modFile) == "go.mod" && isBelow(filepath.ToSlash(modFile), path.Join(filepath.ToSlash(p.module.Dir), root))
		})
	}
	return slices.Sorted(maps.Keys(usable))
}

func (p *Plan) rootOf(k *kind) string {
	below, ok := strings.CutPrefix(k.Package.Path, p.module.Path+"/")
	elements := strings.Split(below, "/")
	i := slices.IndexFunc(elements, func(element string) bool { return element == "api" || element == "apis" })
	if !ok || i < 0 || k.Package.ModulePath() != p.module.Path {
		return ""
	}
	return path.Join(elements[:i+1]...)
}

// includes returns the markers for what the patterns of the roots do not give.
func (p *Plan) includes() []string {
	whole := map[string]bool{}
	entries := map[string][]string{}
	for _, k := range p.kinds {
		if k.own && !slices.Contains(p.roots, p.rootOf(k)) {
			whole[k.Package.Path] = true
		}
		if k.name != k.Kind {
			entries[k.Package.Path] = append(entries[k.Package.Path], k.Kind+"="+k.name)
		} else if !k.own {
			entries[k.Package.Path] = append(entries[k.Package.Path], k.Kind)
		}
	}
	const prefix = "+waiter:include:package="
	var markers []string
	for _, pkg := range slices.Sorted(maps.Keys(whole)) {
		markers = append(markers, prefix+pkg)
	}
	for _, pkg := range slices.Sorted(maps.Keys(entries)) {
		slices.Sort(entries[pkg])
		start := prefix + pkg + ",kinds={"
		for _, line := range fill(entries[pkg], ",", markerWidth-len("// "+start+"}")) {
			markers = append(markers, start+line+"}")
		}
	}
	return markers
}

// markerWidth is the line length that the usual linter allows.
const markerWidth = 120

// fill joins words into lines of at most width bytes, unless one word is longer.
func fill(words []string, separator string, width int) []string {
	var lines []string
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && len(lines[last]+separator+word) <= width {
			lines[last] += separator + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
