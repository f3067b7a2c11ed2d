package account

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
)

// life is all that was seen of one object. One that is created again under its name has another.
type life struct {
	// target has no subresource.
	target traffic.Target
	// baseline is its last version from before the test, if that is known.
	baseline object
	// sightings are in the order of the versions that they show. None follows the one that shows it gone.
	sightings []sighting
	// absent says that the survey did not find it. It may have gone before the failure, or since.
	absent bool
}

// sighting is a call that tells something of an object.
type sighting struct {
	*call
	at time.Time
	// object is nil if the answer did not have it.
	object object
	gone   bool
	// order is the highest resourceVersion known at that time.
	order uint64
}

// revision returns the resourceVersion, or zero if it is no number. They are compared only to put a
// report in order.
func revision(obj object) uint64 {
	n, _ := strconv.ParseUint(obj.GetResourceVersion(), 10, 64)
	return n
}

// isWholeObject is false for metadata alone, and for a subresource with a kind of its own.
func isWholeObject(c *call, obj object) bool {
	return obj.GetUID() != "" && obj.GetKind() != traffic.PartialKind && c.Subresource != "scale" && c.Subresource != "token"
}

// latest returns the last version that was seen, or nil.
func (l *life) latest() object {
	for _, s := range slices.Backward(l.sightings) {
		if s.object != nil {
			return s.object
		}
	}
	return l.baseline
}

func (l *life) isGone() bool { return last(l.sightings).gone }

type nameKey struct {
	resource        schema.GroupResource
	namespace, name string
}

func keyOf(t traffic.Target) nameKey { return nameKey{t.GroupResource(), t.Namespace, t.Name} }

func livesOf(calls []*call, baselines map[types.UID]object) (lives []*life, byUID map[types.UID]*life) {
	byUID = map[types.UID]*life{}
	byName := map[nameKey][]*life{}
	add := func(target traffic.Target, baseline object) *life {
		l := &life{target: traffic.Target{GroupVersionResource: target.GroupVersionResource, Namespace: target.Namespace, Name: target.Name}, baseline: baseline}
		lives = append(lives, l)
		byName[keyOf(target)] = append(byName[keyOf(target)], l)
		return l
	}
	var objectless []*call
	for _, c := range calls {
		if c.IsEvent() || c.IsLease() || c.repeats || c.Verb.Writes() && !c.stored() {
			continue
		}
		objects := filter(c.objects, func(obj object) bool { return isWholeObject(c, obj) })
		for _, obj := range objects {
			l := byUID[obj.GetUID()]
			if l == nil {
				l = add(traffic.Target{GroupVersionResource: c.GroupVersionResource, Namespace: obj.GetNamespace(), Name: obj.GetName()}, baselines[obj.GetUID()])
				byUID[obj.GetUID()] = l
			}
			l.sightings = append(l.sightings, sighting{call: c, at: c.moment(), object: obj, gone: c.removes(obj)})
		}
		if c.subject.Name != "" && len(objects) == 0 && (c.stored() || c.showsGone()) {
			objectless = append(objectless, c)
		}
	}
	for _, c := range objectless {
		l := holderOfName(byName[keyOf(c.subject)], c)
		if l == nil && c.stored() {
			l = add(c.subject, nil)
		}
		if l != nil {
			l.sightings = append(l.sightings, sighting{call: c, at: c.moment(), gone: c.foundNothing() || c.Verb == traffic.Delete && c.undecoded == nil})
		}
	}
	for _, l := range lives {
		l.putInOrder()
	}
	return lives, byUID
}

// moment puts a write before all that follows from it, and a read after all that it shows.
func (c *call) moment() time.Time {
	if c.Verb.Writes() {
		return c.Start
	}
	return c.End
}

// removes reports whether a write was answered with an object that is no longer stored. The deletion of a
// collection is answered with the objects as they were, so for that it is a guess.
func (c *call) removes(obj object) bool {
	if !c.Verb.Writes() || c.Code == http.StatusCreated || len(obj.GetFinalizers()) > 0 {
		return false
	}
	if obj.GetDeletionTimestamp() == nil {
		node, _, _ := unstructured.NestedString(obj.Object, "spec", "nodeName")
		return c.Verb == traffic.Delete && (c.Name != "" || !c.Is("pods") || node == "") // A Pod waits for its kubelet.
	}
	grace := obj.GetDeletionGracePeriodSeconds()
	return !c.Is("namespaces") && (grace == nil || *grace == 0)
}

// holderOfName returns the object that had the name when c began. A read that overlaps a create may
// well have missed it.
func holderOfName(lives []*life, c *call) *life {
	for _, l := range slices.Backward(lives) {
		if first := l.sightings[0]; first.End.Before(c.Start) && first.Server.Host == c.Server.Host {
			if c.stored() && slices.ContainsFunc(l.sightings, func(s sighting) bool { return s.gone && s.End.Before(c.Start) }) {
				return nil
			}
			return l
		}
	}
	if c.stored() && len(lives) > 0 && lives[0].sightings[0].Code != http.StatusCreated && c.Verb != traffic.Delete {
		return lives[0] // It was there before the test, and was read only later.
	}
	return nil
}

// putInOrder allows for requests that overtake each other.
func (l *life) putInOrder() {
	slices.SortStableFunc(l.sightings, func(a, b sighting) int { return a.at.Compare(b.at) })
	var highest uint64
	for i := range l.sightings {
		s := &l.sightings[i]
		if s.gone && s.Name == "" && slices.ContainsFunc(l.sightings[i+1:], func(later sighting) bool { return later.object != nil && later.Start.After(s.End) }) {
			s.gone = false
		}
		if s.order = highest; s.object != nil && !s.gone {
			s.order = revision(s.object)
		}
		highest = max(highest, s.order)
	}
	slices.SortStableFunc(l.sightings, func(a, b sighting) int { return cmp.Compare(a.order, b.order) })
	if end := slices.IndexFunc(l.sightings, func(s sighting) bool { return s.gone }); end >= 0 {
		l.sightings = l.sightings[:end+1]
	}
	for i := 1; i < len(l.sightings); i++ {
		if before := l.sightings[i-1].at; l.sightings[i].at.Before(before) {
			l.sightings[i].at = before
		}
	}
}
