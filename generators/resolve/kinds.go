package resolve

import (
	"fmt"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/gengo/v2/types"

	"github.com/waiter-gen/waiter-gen/generators/internal/access"
	"github.com/waiter-gen/waiter-gen/generators/internal/fault"
	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/model"
)

// candidate is a type of an input package that looks like a kind: it embeds ObjectMeta and has a list type.
type candidate struct {
	pkg    *load.Package
	decl   *load.Decl
	object access.Value
	// home and homeDecl are where the type is defined. They differ from pkg and decl if decl is an alias.
	home     *load.Package
	homeDecl *load.Decl
	// leftOut is the reason why the type cannot have helpers, or empty if it can.
	leftOut string
	// singledOut is whether --kinds names it with a qualifier, or a +waiter:include names it.
	singledOut bool
	// wanted is whether the command line or a marker asks for it, and included whether a marker does.
	wanted, included bool
	includedAt       token.Position
	kind             *model.Kind
	declared         []stateMarker
	statePos         map[*model.State]token.Position
}

func (c *candidate) String() string {
	return c.pkg.Path + "." + c.decl.Name
}

// qualifiedName is a short name for --kinds, such as apps/v1.Deployment.
func (c *candidate) qualifiedName() string {
	elements := strings.Split(c.pkg.Path, "/")
	return strings.Join(elements[max(0, len(elements)-2):], "/") + "." + c.decl.Name
}

// markers returns the marker lines on the type and, if it is an alias, on its definition.
func (c *candidate) markers() []load.Marker {
	if c.decl == c.homeDecl {
		return c.decl.Markers
	}
	return slices.Concat(c.homeDecl.Markers, c.decl.Markers)
}

// notResources maps the types that look like kinds, but that no API server serves as a resource, to the prefix of their
// import path.
var notResources = map[string]string{"PartialObjectMetadata": "k8s.io/apimachinery/", "APIGroupDiscovery": "k8s.io/api/"}

// candidate returns the declaration as a candidate, or says why it is not a kind.
func (r *resolver) candidate(pkg *load.Package, decl *load.Decl) (c *candidate, whyNot string) {
	listDecl := pkg.Decl(decl.Name + "List")
	if listDecl == nil {
		return nil, fmt.Sprintf("there is no %sList", decl.Name)
	}
	if !token.IsExported(decl.Name) || decl.Generic || listDecl.Generic {
		return nil, "it is unexported or generic"
	}
	named := func(name string) *types.Type {
		return r.program.Universe.Type(types.Name{Package: pkg.Path, Name: name})
	}
	object := r.walker.Follow(named(decl.Name))
	list := r.walker.Follow(named(listDecl.Name))
	if !r.embedsMeta(object, "ObjectMeta") {
		return nil, "it does not embed metav1.ObjectMeta as metadata"
	}
	if !r.embedsMeta(list, "ListMeta") {
		return nil, listDecl.Name + " does not embed metav1.ListMeta as metadata"
	}
	if !r.holds(list, object) {
		return nil, fmt.Sprintf("the Items of %s do not hold it", listDecl.Name)
	}
	c = &candidate{
		pkg: pkg, decl: decl, object: object, home: pkg, homeDecl: decl,
		kind: &model.Kind{Name: decl.Name, Type: object.Written, List: list.Written},
	}
	if homeDecl := r.program.DeclOf(object.Resolved); homeDecl != nil && !homeDecl.Generic {
		c.home = r.program.Package(object.Resolved.Name.Package)
		c.homeDecl = homeDecl
	}
	if prefix, ok := notResources[c.homeDecl.Name]; ok && strings.HasPrefix(c.home.Path, prefix) {
		c.leftOut = "it is not a resource"
	}
	if !canList(c.markers()) {
		c.leftOut = "its +genclient verbs rule out listing"
	}
	return c, ""
}

// embedsMeta reports whether v serialises the metav1 type as "metadata" and has its methods.
func (r *resolver) embedsMeta(v access.Value, name string) bool {
	f, ok := r.walker.Lookup(v, "metadata")
	if !ok || v.Pointers > 0 || !f.Path[len(f.Path)-1].Embedded {
		return false
	}
	behindPointer := slices.ContainsFunc(f.Path, func(m types.Member) bool { return r.walker.Follow(m.Type).Pointers > 0 })
	return !behindPointer && r.walker.Follow(f.Path[len(f.Path)-1].Type).IsMeta(name)
}

// holds reports whether list has an Items slice of object's type, or of pointers to it.
func (r *resolver) holds(list, object access.Value) bool {
	for _, f := range r.walker.Fields(list.Resolved) {
		if last := f.Path[len(f.Path)-1]; last.Name == "Items" {
			if items := r.walker.Follow(last.Type); items.Shape.Kind == types.Slice {
				item := r.walker.Follow(items.Shape.Elem)
				return item.Resolved == object.Resolved && item.Pointers <= 1
			}
		}
	}
	return false
}

// groupVersion is a package's API group and version.
type groupVersion struct {
	group, version string
}

var versionLike = regexp.MustCompile(`^v\d+([a-z]+\d*)*$`)

func (r *resolver) groupVersion(c *candidate) groupVersion {
	pkg := c.home
	if gv, ok := r.groupVersions[pkg]; ok {
		return gv
	}
	group, hasGroup := r.group(pkg)
	if !hasGroup {
		r.faults.Add(c.homeDecl.Pos, fmt.Sprintf("cannot tell the API group of package %s", pkg.Path), "add a comment such as // +groupName=example.com above its package clause")
	}
	r.groupVersions[pkg] = groupVersion{group, r.version(pkg)}
	return r.groupVersions[pkg]
}

func (r *resolver) group(pkg *load.Package) (string, bool) {
	if group, ok := r.packageMarker(pkg, "+groupName="); ok {
		return group, true
	}
	if group, ok := r.program.String(pkg, "GroupName"); ok {
		return group, true
	}
	return r.registered(pkg, "Group")
}

func (r *resolver) version(pkg *load.Package) string {
	if version, ok := r.packageMarker(pkg, "+versionName="); ok {
		return version
	}
	if version, ok := r.registered(pkg, "Version"); ok {
		return version
	}
	if dir := path.Base(pkg.Path); !versionLike.MatchString(pkg.Name) && versionLike.MatchString(dir) {
		return dir
	}
	return pkg.Name
}

// registered returns a field of the schema.GroupVersion variable that kubebuilder and code-generator projects have.
func (r *resolver) registered(pkg *load.Package, field string) (string, bool) {
	if value, ok := r.program.StringField(pkg, "GroupVersion", field); ok {
		return value, true
	}
	return r.program.StringField(pkg, "SchemeGroupVersion", field)
}

// packageMarkers returns every marker of a package. One that is meant for the package may happen to be above a type.
func packageMarkers(pkg *load.Package) []load.Marker {
	all := slices.Clone(pkg.Markers)
	for _, decl := range pkg.Decls {
		all = append(all, decl.Markers...)
	}
	return all
}

// packageMarker returns the value of a marker that may be anywhere in a package.
func (r *resolver) packageMarker(pkg *load.Package, prefix string) (value string, found bool) {
	var first load.Marker
	for _, marker := range packageMarkers(pkg) {
		text, ok := strings.CutPrefix(marker.Text, prefix)
		text = strings.Trim(text, "\"` ")
		switch {
		case ok && !found:
			first = marker
			value = text
			found = true
		case ok && text != value:
			r.faults.Add(marker.Pos, fmt.Sprintf("%s disagrees with %s (%s)", marker.Text, first.Text, fault.Where(first.Pos)), "remove the one that is wrong")
		}
	}
	return value, found
}

// cannotImport says why the package importer cannot import the package imported, or returns "".
func (r *resolver) cannotImport(importer, imported string) string {
	if importer == imported {
		return ""
	}
	if i := strings.LastIndex(imported+"/", "/internal/"); i >= 0 && !strings.HasPrefix(importer+"/", imported[:i+1]) {
		return fmt.Sprintf("%s cannot import the internal package %s", importer, imported)
	}
	if r.program.Package(imported).Name == "main" {
		return imported + " is a program, which cannot be imported"
	}
	key := [2]string{imported, importer}
	if _, ok := r.importCache[key]; !ok {
		r.importCache[key] = r.program.Imports(imported, importer)
	}
	if r.importCache[key] {
		return fmt.Sprintf("%s imports the output package %s", imported, importer)
	}
	return ""
}
