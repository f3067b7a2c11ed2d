package waiter

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

const (
	// minReadTogether is the fewest names that are worth a List of their namespace.
	minReadTogether = 6
	// maxListedPerName is about how many objects of a List cost as much as the two requests of one name.
	maxListedPerName = 10
)

// nameSet is those of Ready's objects that share one stream.
type nameSet struct {
	// ids has all of Ready's objects, and positions says where each of this set's names is among them.
	ids       []identity
	positions map[string][]int
	// objectCall has the identity of any one of them.
	objectCall
}

// readTogether gives each object a set of its own, except where many are of one kind and namespace, which the
// client may list, and which holds few others.
func (a *Awaiter) readTogether(ctx context.Context, ids []identity) []*nameSet {
	type scope struct {
		gvk       schema.GroupVersionKind
		item      reflect.Type
		namespace string
	}
	var byScope []*nameSet
	seen := map[scope]*nameSet{}
	for i, id := range ids {
		s := scope{id.kind.gvk, id.kind.item, id.key.Namespace}
		if seen[s] == nil {
			seen[s] = &nameSet{ids: ids, positions: map[string][]int{}, objectCall: objectCall{id: id}}
			byScope = append(byScope, seen[s])
		}
		seen[s].positions[id.key.Name] = append(seen[s].positions[id.key.Name], i)
	}
	var sets []*nameSet
	for _, set := range byScope {
		if a.isWorthListing(ctx, set.id, len(set.positions)) {
			sets = append(sets, set)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(set.positions)) {
			at := set.positions[name]
			sets = append(sets, &nameSet{ids: ids, positions: map[string][]int{name: at}, objectCall: objectCall{id: ids[at[0]]}})
		}
	}
	return sets
}

// isWorthListing asks for one object, with which the server says how many more there are.
func (a *Awaiter) isWorthListing(ctx context.Context, id identity, names int) bool {
	if names < minReadTogether || id.key.Namespace == "" && !id.kind.generated {
		return false
	}
	// If the answer is slow, reading by name has retries and explanations for that.
	ctx, cancel := context.WithTimeout(ctx, diagnoseTimeout)
	defer cancel()
	server := a.newBypass(id.kind, id.key.Namespace, objectVersion{}).server
	page, err := source.Interruptibly(ctx, func() (runtime.Object, error) { return server.List(ctx, metav1.ListOptions{Limit: 1}) })
	if err != nil {
		return false
	}
	list, size := page.(ObjectList), meta.LenList(page)
	if remaining := list.GetRemainingItemCount(); remaining != nil {
		size += int(*remaining)
	} else if list.GetContinue() != "" {
		return false
	}
	return size <= names*maxListedPerName
}

func (s *nameSet) collect(a *Awaiter, into *Collector, options Options) (err error) {
	checks := []verdict.Check{s.isReady}
	if len(s.positions) == 1 {
		s.objectCall, err = a.callOn(collector, s.id, options, checks)
	} else {
		names := Selector{Names: slices.Collect(maps.Keys(s.positions))}
		s.call, s.bypass, err = a.newCall(collector, s.id.kind, s.id.key.Namespace, objectVersion{}, names, options, checks)
	}
	if err != nil {
		return err
	}
	return into.add(s.call, s.id.hasFinished)
}

// isReady allows for several variables of one name, of which any may be the newest.
func (s *nameSet) isReady(obj object.Object) (v verdict.Verdict) {
	for _, at := range s.positions[obj.GetName()] {
		if v = s.ids[at].isReady(obj); !v.Holds() {
			break
		}
	}
	return v
}

func (s *nameSet) awaitCache(ctx context.Context) error {
	if len(s.positions) == 1 {
		return s.objectCall.awaitCache(ctx)
	}
	return s.bypass.awaitCache(ctx, listing(metav1.ListOptions{}), func(obj Object) bool { return s.positions[obj.GetName()] != nil })
}
