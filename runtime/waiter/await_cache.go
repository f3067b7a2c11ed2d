package waiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilwait "k8s.io/apimachinery/pkg/util/wait"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// bypass reads past the cache of a manager's client, which may be behind any write. Such a client sends an
// unstructured read to the server, unless it was told to cache those too.
type bypass struct {
	cache, server source.Source
	// isUsed says that an answer has come from the server in the cache's place, and isBarred that none can.
	isUsed, isBarred atomic.Bool
}

func (a *Awaiter) newBypass(kind awaitedKind, namespace string) *bypass {
	b := &bypass{cache: a.bind(kind, namespace).source, server: a.bind(kind.asUnstructured(), namespace).source.PastCache()}
	b.isBarred.Store(kind.item == kind.asUnstructured().item)
	return b
}

type readFunc = func(ctx context.Context, from source.Source, isServer bool) (runtime.Object, error)

func getting(name string) readFunc {
	return func(ctx context.Context, s source.Source, _ bool) (runtime.Object, error) { return s.Get(ctx, name) }
}

func listing(options metav1.ListOptions) readFunc {
	return func(ctx context.Context, s source.Source, _ bool) (runtime.Object, error) {
		return s.List(ctx, options)
	}
}

// source returns the client's own if that can watch, since the stream then sees to the cache.
func (b *bypass) source() source.Source {
	s := b.cache
	if s.Watch != nil {
		return s
	}
	s.List = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return b.read(ctx, func(ctx context.Context, from source.Source, isServer bool) (runtime.Object, error) {
			if !isServer || options.FieldSelector == "" || isByNameAlone(options.FieldSelector) {
				return from.List(ctx, options)
			}
			// A cache lets any field be selected, and a server only a few. The stream selects in a list that has no version.
			list, err := from.List(ctx, metav1.ListOptions{LabelSelector: options.LabelSelector})
			if err == nil {
				list.(ObjectList).SetResourceVersion("")
			}
			return list, err
		})
	}
	if s.Get != nil {
		s.Get = func(ctx context.Context, name string) (runtime.Object, error) { return b.read(ctx, getting(name)) }
	}
	return s
}

func isByNameAlone(fieldSelector string) bool {
	selector, err := fields.ParseSelector(fieldSelector)
	return err == nil && len(selector.Requirements()) == 1 && selector.Requirements()[0].Field == metav1.ObjectNameField
}

func (b *bypass) read(ctx context.Context, read readFunc) (runtime.Object, error) {
	if b.isUsed.Load() {
		return read(ctx, b.server, true)
	}
	cached, remote, err := source.Traced(ctx, func(ctx context.Context) (runtime.Object, error) { return read(ctx, b.cache, false) })
	obj, isObject := cached.(Object)
	switch {
	case remote, b.isBarred.Load(), err != nil && !apierrors.IsNotFound(err):
		return cached, err
	case err == nil && isObject && obj.GetUID() == "": // It is a fake's.
		return cached, err
	}
	live, remote, liveErr := source.Traced(ctx, func(ctx context.Context) (runtime.Object, error) { return read(ctx, b.server, true) })
	if source.IsOutOfReach(liveErr) || apierrors.IsForbidden(liveErr) || !remote && (liveErr == nil || apierrors.IsNotFound(liveErr)) {
		b.isBarred.Store(true)
		return cached, err
	}
	b.isUsed.Store(liveErr == nil || apierrors.IsNotFound(liveErr))
	return live, liveErr
}

// get reads one object, in the caller's Go type.
func (b *bypass) get(ctx context.Context, name string) (Object, error) {
	obj, err := source.Interruptibly(ctx, func() (runtime.Object, error) { return b.read(ctx, getting(name)) })
	if err != nil {
		return nil, err
	}
	return b.cache.Convert(obj)
}

// getWhole reads one object as the server has it, with the fields that the Go type lacks. If the client
// may only read its cache, it returns that copy.
func (b *bypass) getWhole(ctx context.Context, name string) (runtime.Object, error) {
	stored, err := source.Interruptibly(ctx, func() (runtime.Object, error) {
		stored, remote, err := source.Traced(ctx, func(ctx context.Context) (runtime.Object, error) { return b.server.Get(ctx, name) })
		if err == nil && !remote {
			b.isBarred.Store(true)
		}
		return stored, err
	})
	if apierrors.IsForbidden(err) || source.IsOutOfReach(err) {
		return b.get(ctx, name)
	}
	return stored, err
}

// cachePause is the time between two looks at a cache that is behind.
var cachePause = utilwait.Backoff{Duration: 2 * time.Millisecond, Factor: 1.5, Steps: 12}

// awaitCache returns once the cache has what the server had at the call, so that the caller's next read
// agrees with a wait that has passed. If counts is set, only those objects do. A cache may be set up to leave
// some out, so suffices, if set, says whether the wait would have passed on those that it has.
func (b *bypass) awaitCache(ctx context.Context, read readFunc, counts func(Object) bool, suffices func(iter.Seq[Object]) bool) error {
	if !b.isUsed.Load() {
		return nil
	}
	var wanted map[types.UID]Object
	var behind string
	err := cachePause.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		cached, cacheErr := readAll(ctx, b.cache, read, counts)
		live, liveErr := readAll(ctx, b.server, read, counts)
		if err := errors.Join(cacheErr, liveErr); err != nil {
			behind = cmp.Or(behind, err.Error())
			return false, nil
		}
		if wanted == nil { // To wait for the server's latest could take for ever.
			wanted = live
		}
		outdated, missing := whyBehind(cached, live, wanted)
		behind = cmp.Or(outdated, missing)
		return outdated == "" && (missing == "" || suffices != nil && suffices(maps.Values(cached))), nil
	})
	if err != nil {
		return fmt.Errorf("the server agrees, but the client's cache has not caught up: %w: %s; "+
			"if the cache is set up to leave that out, use a client without one", withCause(ctx, ctx.Err()), behind)
	}
	return nil
}

func readAll(ctx context.Context, from source.Source, read readFunc, counts func(Object) bool) (map[types.UID]Object, error) {
	answer, err := source.Interruptibly(ctx, func() (runtime.Object, error) { return read(ctx, from, false) })
	if source.IsUnserved(err) {
		return map[types.UID]Object{}, nil
	}
	items := []runtime.Object{answer}
	if _, isObject := answer.(Object); err == nil && !isObject {
		items, err = meta.ExtractList(answer)
	}
	if err != nil {
		return nil, err
	}
	objects := map[types.UID]Object{}
	for _, item := range items {
		if obj := item.(Object); counts == nil || counts(obj) {
			objects[obj.GetUID()] = obj
		}
	}
	return objects, nil
}

// whyBehind compares the cache with what the server had when the wait passed, and has now.
func whyBehind(cached, live, wanted map[types.UID]Object) (outdated, missing string) {
	for uid, obj := range wanted {
		switch {
		case cached[uid] == nil && live[uid] != nil:
			missing = fmt.Sprint("it lacks ", object.Key(obj))
		case cached[uid] != nil && objectVersionOf(obj).isAheadOf(cached[uid]).Kind != verdict.NoDoubt:
			outdated = fmt.Sprintf("it lacks resourceVersion %s of %s", obj.GetResourceVersion(), object.Key(obj))
		}
	}
	for uid, obj := range cached {
		if wanted[uid] == nil && live[uid] == nil {
			outdated = fmt.Sprintf("it still has %s with UID %s", object.Key(obj), uid)
		}
	}
	return outdated, missing
}
