package resolve

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"

	"k8s.io/apimachinery/pkg/version"
	"k8s.io/klog/v2"

	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/model"
)

// ReadyRules returns the declared Ready states of the selected kinds, by group, kind and rising version. Of the options it uses
// only Kinds and the output package, where markers with kind= stand. It adds mistakes to program.Faults, and the result
// must not be exported if there are any.
func ReadyRules(program *load.Program, options Options) []*model.ReadyRule {
	r := newResolver(program, options)
	r.findCandidates()
	for _, c := range r.candidates {
		c.leftOut = cmp.Or(c.leftOut, r.lacksGroup(c))
	}
	r.reportOtherModules()
	selected := r.selectKinds()
	r.readOutputMarkers(load.ReadNeighbours(r.OutputDir, r.OutputFile, nil, r.faults), r.OutputPkg, selected)

	var rules []*model.ReadyRule
	for _, c := range selected {
		r.declareStates(c, &model.Package{Path: r.OutputPkg})
		i := slices.IndexFunc(c.declared, func(m stateMarker) bool { return m.Name.Text == "Ready" && !m.hasKind() })
		if i < 0 {
			klog.V(1).Infof("Leaving out %s: it has no declared Ready state", c)
			continue
		}
		gv := r.groupVersion(c)
		rules = append(rules, &model.ReadyRule{
			Group: gv.group, Version: gv.version, Kind: c.homeDecl.Name, TypeName: c.String(),
			Rule: c.declared[i].Rule, Object: r.walker.DescribeJSON(c.object), At: c.declared[i].line.At,
		})
	}
	slices.SortStableFunc(rules, func(a, b *model.ReadyRule) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind),
			version.CompareKubeAwareVersionStrings(a.Version, b.Version), cmp.Compare(a.TypeName, b.TypeName))
	})
	for _, c := range r.candidates {
		r.noteIfWithoutRule(c, slices.Contains(selected, c), rules)
	}
	switch {
	case len(rules) > 0 || r.faults.Err() != nil:
	case len(selected) == 0:
		r.reportNothing(nil)
	default:
		r.faults.Add(token.Position{}, "nothing to export: none of the selected kinds has a declared Ready state",
			"put // +waiter:state:name=Ready,when={…} above a kind's type, or run waiter-gen in the directory that has such a marker with kind=")
	}
	return rules
}

// noteIfWithoutRule looks for a version that has no rule, of a kind that has one. Argo CD reads an object in the version
// of its manifest, so a lower version must be told apart. Flux reads the version that the cluster prefers, so a higher
// one is a fault, unless --kinds left it out.
func (r *resolver) noteIfWithoutRule(c *candidate, isSelected bool, rules []*model.ReadyRule) {
	if c.leftOut != "" {
		return
	}
	var highest *model.ReadyRule
	own := r.version(c.home)
	for _, rule := range rules {
		if rule.Kind != c.homeDecl.Name {
			continue
		}
		if group, ok := r.group(c.home); ok && group == rule.Group {
			if rule.Version == own {
				return
			}
			highest = rule
		}
	}
	switch {
	case highest == nil, slices.Contains(highest.VersionsWithoutRule, own):
	case version.CompareKubeAwareVersionStrings(own, highest.Version) < 0:
		highest.VersionsWithoutRule = append(highest.VersionsWithoutRule, own)
	case isSelected:
		r.faults.Add(c.homeDecl.Pos, fmt.Sprintf("%s has no declared Ready state, and a cluster that serves it would give it the health check of %s", c, highest.TypeName),
			fmt.Sprintf("declare one, or if that check suits it, leave it out, as in --kinds %s.%s", highest.Version, highest.Kind))
	}
}
