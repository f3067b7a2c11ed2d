package account

import (
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
)

// A failure is noticed only at a request. Clean-up that goes past the journal may come before that, and shows
// as a deletion that no request accounts for.

// cutCleanUp ends the account at the first reaction to such a deletion of an object that the test had created.
func (a *Account) cutCleanUp() {
	alive := sets.New[nameKey]()
	for i, c := range a.calls {
		key := keyOf(c.subject)
		switch {
		case c.stored() && c.Verb == traffic.Create && c.isTests():
			alive.Insert(key)
		case c.stored() && c.Verb == traffic.Delete:
			alive.Delete(key)
			for _, obj := range c.objects {
				alive.Delete(nameKey{key.resource, obj.GetNamespace(), obj.GetName()})
			}
		case !alive.Has(key):
		case c.showsGone() || slices.ContainsFunc(c.objects, isTerminating) || c.Verb.Writes() && c.Subresource == "" && c.Code == http.StatusNotFound:
			if c.Start.After(a.test.LastPassing) && c.Verb.Writes() && !c.isTests() {
				a.note("left out as clean-up: %s after something deleted %s", counted(len(a.calls)-i, "request"), a.nameOf(c.subject))
				a.calls, a.traffic.At = a.calls[:i], c.Start
				return
			}
			alive.Delete(key)
		}
	}
}

func isTerminating(obj object) bool { return obj.GetDeletionTimestamp() != nil }

// setAsideDeletions keeps such deletions out of the history if only the survey has found them.
func (a *Account) setAsideDeletions(surveyed []*call) {
	whole := map[nameKey]*call{}
	listed := sets.New[types.UID]()
	for _, list := range surveyed {
		if !list.hasMore && list.Name == "" && list.Labels == "" && list.Fields == "" {
			whole[keyOf(list.Target)] = list
		}
		for _, obj := range list.objects {
			listed.Insert(obj.GetUID())
		}
	}
	for _, l := range a.lives {
		before := filter(l.sightings, func(s sighting) bool { return !s.surveyed })
		if len(before) == 0 || l.latest() == nil || l.isGone() {
			continue
		}
		list := whole[nameKey{resource: l.target.GroupResource(), namespace: l.target.Namespace}]
		l.absent = list != nil && list.Server.Host == before[0].Server.Host && !listed.Has(l.latest().GetUID())
		wasDeleted := slices.ContainsFunc(before, func(s sighting) bool { return s.Verb == traffic.Delete || s.object != nil && isTerminating(s.object) })
		if !wasDeleted && (l.absent || isTerminating(l.latest())) {
			l.sightings = before
			a.deletedSince = append(a.deletedSince, a.nameOf(l.target))
		}
	}
}
