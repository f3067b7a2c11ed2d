package readiness

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// reference names a route's parent or a Gateway's listener. The section and the port are empty if it has none.
type reference struct{ name, section, port string }

func (r reference) String() string {
	text := r.name
	if r.section != "" {
		text += " sectionName " + r.section
	}
	if r.port != "" {
		text += " port " + r.port
	}
	return text
}

// resembles reports whether two references differ only in what one of them leaves out.
func (r reference) resembles(other reference) bool {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	return r.name == other.name && agree(r.section, other.section) && agree(r.port, other.port)
}

// everyParent is for Gateway API routes, where each parent's controller reports in its own time.
func everyParent(route *unstructured.Unstructured, terms *State) verdict.Verdict {
	parent := func(ref map[string]any) reference {
		// An empty group is the core group, so only a missing field takes its default.
		text := func(key, fallback string) string {
			if ref[key] == nil {
				return fallback
			}
			return fmt.Sprint(ref[key])
		}
		kind := text("kind", "Gateway") + "." + text("group", "gateway.networking.k8s.io")
		kind = strings.TrimSuffix(strings.TrimSuffix(kind, ".core"), ".") // Linkerd spells the core group out.
		name := fmt.Sprintf("%s %s/%s", kind, cmp.Or(text("namespace", ""), route.GetNamespace()), text("name", ""))
		return reference{name: name, section: text("sectionName", ""), port: text("port", "")}
	}
	return judgeReports(route, terms, "parentRefs", "parents", parent, func(report map[string]any) reference {
		ref, _ := report["parentRef"].(map[string]any)
		return parent(ref)
	})
}

func everyListener(gateway *unstructured.Unstructured, terms *State) verdict.Verdict {
	name := func(listener map[string]any) reference { return reference{name: fmt.Sprint(listener["name"])} }
	return judgeReports(gateway, terms, "listeners", "listeners", name, name)
}

// judgeReports wants a report in a list of the status for each entry in a list of the spec. The terms do not
// see a report on what has left the spec, because its controller may never remove it.
func judgeReports(obj *unstructured.Unstructured, terms *State, specList, statusList string, inSpec, inStatus func(map[string]any) reference) verdict.Verdict {
	var wanted, reported []reference
	for _, entry := range entriesAt(obj, "spec", specList) {
		wanted = append(wanted, inSpec(entry))
	}
	reports := entriesAt(obj, "status", statusList)
	for _, report := range reports {
		reported = append(reported, inStatus(report))
	}
	// Not every controller echoes a reference exactly: some drop its port, and some fill in a section. So an
	// entry that has no exact report takes those that resemble it and are no other entry's.
	answers := func(report, entry reference) bool {
		return report == entry || report.resembles(entry) && !slices.Contains(reported, entry) && !slices.Contains(wanted, report)
	}

	var current []any
	for i, report := range reported {
		if slices.ContainsFunc(wanted, func(entry reference) bool { return answers(report, entry) }) {
			current = append(current, reports[i])
		}
	}
	v := terms.Judge(withStatusList(obj, statusList, current))
	switch {
	case v.Outcome == verdict.Failed, !v.Holds() && (len(current) > 0 || len(reports) == 0):
		return v
	case len(wanted) == 0:
		return verdict.NotYet(".spec.%s is empty", specList)
	}
	for _, entry := range wanted {
		if !slices.ContainsFunc(reported, func(report reference) bool { return answers(report, entry) }) {
			return verdict.NotYet(".status.%s has no entry for %s", statusList, entry).Unless(v.Doubt)
		}
	}
	return v
}

// withStatusList returns a shallow copy of obj with another list in its status.
func withStatusList(obj *unstructured.Unstructured, name string, list []any) *unstructured.Unstructured {
	copied := &unstructured.Unstructured{Object: maps.Clone(obj.Object)}
	if status, _ := obj.Object["status"].(map[string]any); status != nil {
		status = maps.Clone(status)
		status[name] = list
		copied.Object["status"] = status
	}
	return copied
}
