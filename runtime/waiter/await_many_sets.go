package waiter

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

const (
	// minReadTogether is the fewest names that are worth a List of their namespace.
	minReadTogether = 6
	// maxListedPerName is about how many objects of a List cost as much as the two requests of one name.
	maxListedPerName = 10
	// maxSizingTime limits the requests that tell how many objects each namespace has.
	maxSizingTime = 2 * time.Second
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
// client may list, and which holds few others. ctx must have a deadline.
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
	// Sharing only saves requests, so deciding on it must not use up the time. Reading by name has retries and explanations.
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithTimeout(ctx, min(maxSizingTime, time.Until(deadline)/4))
	defer cancel()
	isWorthListing := make([]func() (bool, error), len(byScope))
	for i, set := range byScope {
		isWorthListing[i] = source.Start(ctx, func() (bool, error) { return a.isWorthListing(ctx, set.id, len(set.positions)) })
	}
	var sets []*nameSet
	for i, set := range byScope {
		if worth, err := isWorthListing[i](); worth && err == nil {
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
func (a *Awaiter) isWorthListing(ctx context.Context, id identity, names int) (bool, error) {
	if names < minReadTogether || id.key.Namespace == "" && !id.kind.generated || a.client.isFromEarlierRelease() {
		return false, nil
	}
	page, err := a.newBypass(id.kind, id.key.Namespace).server.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return false, err
	}
	list, size := page.(ObjectList), meta.LenList(page)
	if remaining := list.GetRemainingItemCount(); remaining != nil {
		size += int(*remaining)
	} else if list.GetContinue() != "" {
		return false, nil
	}
	return size <= names*maxListedPerName, nil
}

func (s *nameSet) collect(a *Awaiter, into *Collector, options Options) (err error) {
	checks := []verdict.Check{s.isReady}
	if len(s.positions) == 1 {
		s.objectCall, err = a.callOn(collector, s.id, options, checks)
	} else {
		names := Selector{Names: slices.Collect(maps.Keys(s.positions))}
		s.call, s.bypass, err = a.newCall(collector, s.id.kind, s.id.key.Namespace, names, options, checks)
		if err == nil {
			// It goes below the bypass, whose own reads of the server are unstructured already.
			s.bypass.cache = s.ignoringMisfits(s.bypass.cache)
			s.config.Source = s.bypass.source()
		}
	}
	if err != nil {
		return err
	}
	return into.add(s.call, s.id.hasFinished)
}

// ignoringMisfits keeps another object of the namespace from deciding the wait. A custom resource may not fit
// its Go type, and then no typed List can be decoded. From there on, the set reads unstructured objects, and
// converts only its own.
func (s *nameSet) ignoringMisfits(typed source.Source) source.Source {
	var hasMisfit atomic.Bool
	tolerant := typed
	tolerant.List = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if !hasMisfit.Load() {
			list, answered, err := source.Traced(ctx, func(ctx context.Context) (runtime.Object, error) { return typed.List(ctx, options) })
			if err == nil || !answered || source.IsThrottled(err) || errors.As(err, new(apierrors.APIStatus)) {
				return list, err
			}
			hasMisfit.Store(true)
		}
		return s.bypass.server.List(ctx, options)
	}
	if typed.Watch != nil {
		tolerant.Watch = func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if hasMisfit.Load() {
				return s.bypass.server.Watch(ctx, options)
			}
			return typed.Watch(ctx, options)
		}
	}
	tolerant.Convert = func(raw runtime.Object) (object.Object, error) {
		if other, ok := raw.(Object); ok && s.positions[other.GetName()] == nil {
			return other, nil // The stream's filter drops it.
		}
		obj, err := typed.Convert(raw)
		if err != nil && hasMisfit.Load() {
			return nil, source.UndecodableError{Err: err}
		}
		return obj, err
	}
	return tolerant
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
	return s.bypass.awaitCache(ctx, listing(metav1.ListOptions{}), func(obj Object) bool { return s.positions[obj.GetName()] != nil }, nil)
}
