package stream

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

// snapshot is the whole selection at one moment: the result of a List, or of what stands in for one.
type snapshot struct {
	objects []object.Object
	// resourceVersion is where a watch can continue from. Fake clients and caches may give none.
	resourceVersion string
	listKind        schema.GroupVersionKind
	// unserved is set if the snapshot is empty because the server does not serve the resource.
	unserved error
	// remote says that a server answered the read.
	remote bool
	// isCut says that there are more objects than these.
	isCut bool
	// began is taken before the read, so the snapshot reflects every write that preceded it.
	began checkpoint
}

// add puts obj in the snapshot if the filter selects it.
func (snap *snapshot) add(obj object.Object, filter *Filter, chosenByServer bool) error {
	selected, err := filter.matches(obj, chosenByServer)
	if selected {
		snap.objects = append(snap.objects, obj)
	}
	return err
}

// readFunc is one of the reader's ways to take a snapshot.
type readFunc func(ctx context.Context, timeout time.Duration) (snapshot, error)

// reader makes single requests for the selection, each with a timeout. It retries nothing, but
// tells the retry state when the server refuses a verb.
type reader struct {
	source       source.Source
	filter       *Filter
	stallTimeout time.Duration
	retry        *retryState
	now          func() checkpoint
	// followed is the informer that Get and List read from, once it is known.
	followed source.Informer
	// unfinished is the latest call of the client, until it returns.
	unfinished atomic.Pointer[request]
}

// canGet reports whether a Get can stand in for a List. It cannot with a field selector, since
// only the server can evaluate some fields.
func (r *reader) canGet() bool {
	return r.source.Get != nil && r.retry.allows(verbGet) && r.filter.name != "" && len(r.filter.fields) == 0
}

func (r *reader) canList() bool { return r.source.List != nil && r.retry.allows(verbList) }

// canWatch requires List as well, without which there is no recovering from a 410.
func (r *reader) canWatch() bool {
	return r.source.Watch != nil && r.retry.allows(verbWatch) && r.canList()
}

// get reads the one selected name. An absent object gives an empty snapshot.
func (r *reader) get(parent context.Context, timeout time.Duration) (snapshot, error) {
	ctx, cancel := context.WithTimeout(parent, timeout)
	defer cancel()
	snap := snapshot{began: r.now()}
	ctx, call := r.begin(ctx)
	raw, err := r.source.Get(ctx, r.filter.name)
	r.finish(parent, call, err)
	snap.remote = call.wasAnswered()
	err = explainTimeout(err, call)
	switch {
	case r.cacheHasStopped():
		return snap, fatalError{errCacheStopped}
	case source.IsAbsent(err, r.filter.name):
		if r.source.NoNamespace && !snap.remote && r.canList() {
			// A real client refuses a name without its namespace, but a fake or a cache just does not find it.
			return snap, errMayHaveNamespace
		}
		return snap, nil
	case isRefused(err), source.NeedsNamespace(err):
		return snap, r.retry.refuse(verbGet, err)
	case err != nil:
		return snap, err
	}
	obj, err := r.convert(raw)
	if err != nil {
		return snap, err
	}
	snap.resourceVersion = obj.GetResourceVersion()
	err = snap.add(obj, r.filter, false)
	return snap, err
}

// list makes a consistent read of the selection. It does not paginate: servers answer whole lists
// from their watch cache, and controller-runtime's cache returns a continue token that cannot be used.
func (r *reader) list(parent context.Context, timeout time.Duration) (snapshot, error) {
	return r.listUpTo(parent, timeout, 0)
}

// listOne is list for the sake of the resourceVersion. A client or a server may ignore the limit.
func (r *reader) listOne(parent context.Context, timeout time.Duration) (snapshot, error) {
	return r.listUpTo(parent, timeout, 1)
}

func (r *reader) listUpTo(parent context.Context, timeout time.Duration, limit int64) (snapshot, error) {
	ctx, cancel := context.WithTimeout(parent, timeout)
	defer cancel()
	snap := snapshot{began: r.now()}
	options := r.filter.options
	options.Limit = limit
	ctx, call := r.begin(ctx)
	list, err := r.source.List(ctx, options)
	r.finish(parent, call, err)
	snap.remote = call.wasAnswered()
	err = explainTimeout(err, call)
	if r.cacheHasStopped() {
		return snap, fatalError{errCacheStopped}
	}
	// A stream that follows an informer has no other verb to fall back on.
	if isRefused(err) && r.source.Informer == nil {
		return snap, r.retry.refuse(verbList, err)
	}
	if err != nil {
		return snap, err
	}
	if metadata, err := meta.ListAccessor(list); err == nil {
		snap.resourceVersion = metadata.GetResourceVersion()
		snap.isCut = limit > 0 && metadata.GetContinue() != ""
	}
	snap.listKind = list.GetObjectKind().GroupVersionKind()
	// WithAlloc, so that one unchanged object does not keep a whole old list alive.
	err = meta.EachListItemWithAlloc(list, func(item runtime.Object) error {
		obj, err := r.source.Convert(item)
		if err != nil {
			return err
		}
		return snap.add(obj, r.filter, snap.resourceVersion != "" && isFromServer(obj))
	})
	if err != nil && !isUndecodable(err) {
		err = fatalError{fmt.Errorf("reading the client's %T: %w", list, err)}
	}
	return snap, err
}

// getOrList prefers a Get. If that finds the resource unserved, a List has the last word, since a
// client that lacks the object's namespace gets the same 404.
func (r *reader) getOrList(ctx context.Context, timeout time.Duration) (snapshot, error) {
	if r.canGet() {
		snap, err := r.get(ctx, timeout)
		if !isUnserved(err) || !r.canList() {
			return snap, err
		}
	}
	return r.list(ctx, timeout)
}

const maxGraceDoublings = 4

// timedWatch is a watch that is cancelled if it lasts much longer than the server was asked to allow.
type timedWatch struct {
	watch.Interface
	ctx    context.Context
	cancel context.CancelFunc
	// remote says that a server answered.
	remote bool
}

func (w *timedWatch) Stop() {
	w.Interface.Stop()
	w.cancel()
}

// watch opens a watch, with bookmarks, that the server is to end after a timeout. A quiet
// watch and a dead connection look alike, except that the dead one does not end on time.
func (r *reader) watch(ctx context.Context, options metav1.ListOptions, timeout time.Duration) (*timedWatch, error) {
	seconds := int64(math.Ceil(timeout.Seconds()))
	options.Watch = true
	options.AllowWatchBookmarks = true
	options.TimeoutSeconds = &seconds

	// The link may be slow rather than dead, so each stall doubles the grace. A replay gets as long as any read.
	timeout = max(time.Duration(seconds)*time.Second, r.stallTimeout)
	grace := max(timeout/10, time.Second) << min(r.retry.recent.stalls, maxGraceDoublings)
	ctx, cancel := context.WithTimeout(ctx, timeout+grace)
	traced, call := r.begin(ctx)
	w, err := r.source.Watch(traced, options)
	r.finish(ctx, call, err)
	if err == nil && w != nil {
		return &timedWatch{Interface: w, ctx: ctx, cancel: cancel, remote: call.wasAnswered()}, nil
	}
	cancel()
	switch {
	case err == nil:
		return nil, fatalError{errors.New("the client's Watch returned neither a watch nor an error")}
	case isRefused(err):
		return nil, r.retry.refuse(verbWatch, err)
	default:
		return nil, err
	}
}

// informer returns the source's informer, which may first have to start and sync.
func (r *reader) informer(ctx context.Context) (source.Informer, error) {
	ctx, cancel := context.WithTimeout(ctx, r.stallTimeout)
	defer cancel()
	traced, call := r.begin(ctx)
	informer, err := r.source.Informer(traced)
	r.finish(ctx, call, err)
	return informer, err
}

// convert returns raw as the Go type that the consumer expects.
func (r *reader) convert(raw runtime.Object) (object.Object, error) {
	obj, err := r.source.Convert(raw)
	if err != nil && !isUndecodable(err) {
		err = fatalError{err}
	}
	return obj, err
}
