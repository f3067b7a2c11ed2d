package resolve

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"k8s.io/gengo/v2/types"
	"k8s.io/klog/v2"

	"github.com/waiter-gen/waiter-gen/internal/spelling"
)

// Selection is one entry of --kinds.
type Selection struct {
	kind   reference
	rename string
}

// ParseSelection parses [qualifier.]Kind[=Name].
func ParseSelection(entry string) (Selection, error) {
	kind, rename, renamed := strings.Cut(strings.TrimSpace(entry), "=")
	selection := Selection{parseReference(kind), rename}
	if !token.IsIdentifier(selection.kind.name) {
		return Selection{}, fmt.Errorf("%q does not name a kind; write it like Pod, apps/v1.Deployment or PersistentVolumeClaim=PVC", entry)
	}
	if renamed && (!token.IsIdentifier(rename) || !token.IsExported(rename)) {
		return Selection{}, fmt.Errorf("%q cannot be part of a Go name; use letters and digits, starting with a capital", rename)
	}
	return selection, nil
}

// reference names a kind. Its qualifier, if any, is a suffix of the import path.
type reference struct {
	qualifier, name string
}

func parseReference(text string) reference {
	i := strings.LastIndexByte(text, '.')
	return reference{text[:max(i, 0)], text[i+1:]}
}

func (r reference) String() string {
	if r.qualifier == "" {
		return r.name
	}
	return r.qualifier + "." + r.name
}

func (r reference) covers(importPath string) bool {
	return r.qualifier == "" || strings.HasSuffix("/"+importPath, "/"+r.qualifier)
}

// matches returns the candidates that ref names.
func (r *resolver) matches(ref reference) []*candidate {
	return slices.DeleteFunc(slices.Clone(r.byName[ref.name]), func(c *candidate) bool { return !ref.covers(c.pkg.Path) })
}

// suggestKind suggests the kind whose name is closest to ref, qualified with as many path elements as ref is.
func (r *resolver) suggestKind(ref reference) string {
	var names []string
	for _, c := range r.candidates {
		nearby := reference{name: c.decl.Name}
		if elements := strings.Split(c.pkg.Path, "/"); ref.qualifier != "" {
			nearby.qualifier = strings.Join(elements[max(0, len(elements)-1-strings.Count(ref.qualifier, "/")):], "/")
		}
		if c.leftOut == "" {
			names = append(names, nearby.String())
		}
	}
	return spelling.Suggest(ref.String(), names, "name the package that declares it")
}

// selectKinds returns the candidates that get helpers, one for each Go type, and gives them their names.
func (r *resolver) selectKinds() []*candidate {
	chosenBy := map[*candidate]Selection{}
	for _, selection := range r.Kinds {
		r.choose(selection, chosenBy)
	}
	for _, include := range r.Includes {
		r.include(include)
	}
	var selected []*candidate
	byType := map[*types.Type]int{}
	for _, c := range r.candidates {
		selection, chosen := chosenBy[c]
		if c.leftOut != "" {
			klog.V(1).Infof("Leaving out %s: %s", c, c.leftOut)
		}
		c.wanted = chosen || c.included || len(r.Kinds) == 0 && !c.pkg.OnlyIncluded
		if c.leftOut != "" || !c.wanted {
			continue
		}
		c.singledOut = c.singledOut || selection.kind.qualifier != ""
		if selection.rename != "" {
			r.rename(c, selection.rename, c.includedAt)
		}
		i, seen := byType[c.object.Resolved]
		if !seen {
			byType[c.object.Resolved] = len(selected)
			selected = append(selected, c)
			continue
		}
		// If a type and an alias of it are both inputs, generate for the type, and give it the states declared on the
		// alias.
		alias := c
		if c.decl == c.homeDecl {
			alias = selected[i]
			selected[i] = c
		}
		selected[i].declared = append(selected[i].declared, alias.declared...)
		klog.V(1).Infof("Leaving out %s: it is an alias of %s", alias, selected[i])
	}
	return selected
}

// rename gives a kind the name that --kinds or the marker at pos asks for.
func (r *resolver) rename(c *candidate, name string, pos token.Position) {
	if c.kind.Name != c.decl.Name && c.kind.Name != name {
		r.faults.Add(pos, fmt.Sprintf("%s is given two names, %s and %s", c.decl.Name, c.kind.Name, name), "keep one")
	}
	c.kind.Name = name
}

// warnOfIdlePatterns warns of each package or pattern on the command line that gives no kind. That is easily missed,
// since --kinds narrows all of them, and not only the one beside it.
func (r *resolver) warnOfIdlePatterns() {
	for _, pattern := range r.program.Patterns {
		var unwanted []string
		var leftOut *candidate
		gives := len(pattern.Packages) == 0 // Then it is a name such as "all".
		for _, c := range r.candidates {
			switch {
			case !slices.Contains(pattern.Packages, c.pkg):
			case c.leftOut != "":
				leftOut = cmp.Or(leftOut, c)
			case c.wanted:
				gives = true
			case !slices.Contains(unwanted, c.decl.Name):
				unwanted = append(unwanted, c.decl.Name)
			}
		}
		cause := pattern.Text + " gives no kind"
		switch {
		case gives:
		case len(unwanted) > 0:
			if len(unwanted) > 3 {
				unwanted = append(unwanted[:3], "…")
			}
			r.faults.Warn(token.Position{}, fmt.Sprintf("%s, since --kinds names none of its own (%s)", cause, strings.Join(unwanted, ", ")),
				"add them to --kinds, or drop --kinds and narrow the other packages with +waiter:include")
		case leftOut != nil:
			r.faults.Warn(token.Position{}, fmt.Sprintf("%s, since each is left out, such as %s: %s", cause, leftOut.decl.Name, leftOut.leftOut), "-v=1 gives the reason for each")
		default:
			r.faults.Warn(token.Position{}, cause, "take it off the command line (-v=1 explains near misses)")
		}
	}
}

func (r *resolver) choose(selection Selection, chosenBy map[*candidate]Selection) {
	all := r.matches(selection.kind)
	matches := slices.DeleteFunc(slices.Clone(all), func(c *candidate) bool { return c.pkg.OnlyIncluded })
	if len(matches) == 0 && len(all) > 0 {
		r.faults.Add(token.Position{}, fmt.Sprintf("--kinds names %s, but only a marker includes %s", selection.kind, all[0].pkg.Path),
			"name the kind in that +waiter:include instead")
		return
	}
	if len(matches) == 0 {
		cause := fmt.Sprintf("--kinds names %s, which is not a kind of the input packages", selection.kind)
		remedy := r.suggestKind(selection.kind) + r.program.UnvendoredNote()
		for _, pkg := range r.program.Inputs {
			if decl := pkg.Decl(selection.kind.name); decl != nil && selection.kind.covers(pkg.Path) {
				_, whyNot := r.candidate(pkg, decl)
				cause += ": " + whyNot
				remedy = "take it out of --kinds"
				break
			}
		}
		r.faults.Add(token.Position{}, cause, remedy)
		return
	}
	if !slices.ContainsFunc(matches, func(c *candidate) bool { return c.leftOut == "" }) {
		r.faults.Add(matches[0].decl.Pos, fmt.Sprintf("--kinds names %s, but %s", selection.kind, matches[0].leftOut), "take it out of --kinds")
	}
	for _, c := range matches {
		// The longer qualifier wins, so that "Job,v1beta1.Job=OldJob" renames one of two.
		switch earlier, chosen := chosenBy[c]; {
		case !chosen || len(selection.kind.qualifier) > len(earlier.kind.qualifier):
			chosenBy[c] = selection
		case selection.kind == earlier.kind && selection.rename != earlier.rename:
			r.faults.Add(token.Position{}, fmt.Sprintf("--kinds gives %s two names", selection.kind), "keep one")
		}
	}
}
