package waiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// given is the version that the caller has. The cache's older copy of it is passed over anyway.
	given objectVersion
	// isUsed says that an answer has come from the server in the cache's place, and isBarred that none can.
	isUsed, isBarred atomic.Bool
}

func (a *Awaiter) newBypass(kind awaitedKind, namespace string, given objectVersion) *bypass {
	b := &bypass{cache: a.bind(kind, namespace).source, server: a.bind(kind.asUnstructured(), namespace).source.PastCache(), given: given}
	b.isBarred.Store(kind.item == kind.asUnstructured().item)
	return b
}

type readFunc = func(context.Context, source.Source) (runtime.Object, error)

func getting(name string) readFunc {
	return func(ctx context.Context, s source.Source) (runtime.Object, error) { return s.Get(ctx, name) }
}

func listing(options metav1.ListOptions) readFunc {
	return func(ctx context.Context, s source.Source) (runtime.Object, error) { return s.List(ctx, options) }
}

// source returns the client's own if that can watch, since the stream then sees to the cache.
func (b *bypass) source() source.Source {
	s := b.cache
	if s.Watch != nil {
		return s
	}
	s.List = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return b.read(ctx, listing(options))
	}
	if s.Get != nil {
		s.Get = func(ctx context.Context, name string) (runtime.Object, error) { return b.read(ctx, getting(name)) }
	}
	return s
}

func (b *bypass) read(ctx context.Context, read readFunc) (runtime.Object, error) {
	cached, remote, err := source.Traced(ctx, func(ctx context.Context) (runtime.Object, error) { return read(ctx, b.cache) })
	obj, isObject := cached.(Object)
	switch {
	case remote, b.isBarred.Load(), err != nil && !apierrors.IsNotFound(err):
		return cached, err
	case err == nil && isObject && (obj.GetUID() == "" || b.given.isAheadOf(obj).Kind != verdict.NoDoubt): // The first is a fake's.
		return cached, err
	}
	live, remote, liveErr := source.Traced(ctx, func(ctx context.Context) (runtime.Object, error) { return read(ctx, b.server) })
	if source.IsOutOfReach(liveErr) || apierrors.IsForbidden(liveErr) || !remote && (liveErr == nil || apierrors.IsNotFound(liveErr)) {
		b.isBarred.Store(true)
		return cached, err
	}
	b.isUsed.Store(true)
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

// cachePause is the time between two looks at a cache that is behind.
var cachePause = utilwait.Backoff{Duration: 2 * time.Millisecond, Factor: 1.5, Steps: 12}

// awaitCache returns once the cache has what the server had at the call, so that the caller's next read
// agrees with a wait that has passed. If counts is set, only those objects do.
func (b *bypass) awaitCache(ctx context.Context, read readFunc, counts func(Object) bool) error {
	if !b.isUsed.Load() {
		return nil
	}
	wanted := map[types.UID]objectVersion{}
	var behind string
	err := cachePause.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		cached, cacheErr := readAll(ctx, b.cache, read, counts)
		live, liveErr := readAll(ctx, b.server, read, counts)
		if err := errors.Join(cacheErr, liveErr); err != nil {
			behind = cmp.Or(behind, err.Error())
			return false, nil
		}
		behind = whyBehind(cached, live, wanted)
		return behind == "", nil
	})
	if err != nil {
		return fmt.Errorf("the server agrees, but the client's cache has not caught up: %w: %s; "+
			"if the cache is set up to leave that out, use a client without one", withCause(ctx, ctx.Err()), behind)
	}
	return nil
}

func readAll(ctx context.Context, from source.Source, read readFunc, counts func(Object) bool) (map[types.UID]Object, error) {
	answer, err := source.Interruptibly(ctx, func() (runtime.Object, error) { return read(ctx, from) })
	if source.IsUnserved(err) {
		return nil, nil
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

// whyBehind notes in wanted the first version that the server showed of each object. To wait for its latest
// could take for ever.
func whyBehind(cached, live map[types.UID]Object, wanted map[types.UID]objectVersion) (why string) {
	for uid, obj := range live {
		if wanted[uid].uid == "" {
			wanted[uid] = objectVersionOf(obj)
		}
		if cached[uid] == nil || wanted[uid].isAheadOf(cached[uid]).Kind != verdict.NoDoubt {
			why = fmt.Sprintf("it lacks resourceVersion %s of %s", wanted[uid].resourceVersion, object.Key(obj))
		}
	}
	for uid, obj := range cached {
		if live[uid] == nil {
			why = fmt.Sprintf("it still has %s with UID %s", object.Key(obj), uid)
		}
	}
	return why
}
