package causes

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

var errTooMany = errors.New("past the limit on requests")

// item is an object with its kind, which a typed one does not tell.
type item struct {
	object.Object
	kind Kind
}

// query is one List.
type query struct {
	kind                      schema.GroupVersionKind
	namespace, labels, fields string
}

// listing is the answer to a query.
type listing struct {
	items  []item
	byName map[types.NamespacedName]item
	// byOwner has an Event under the UID of the object that it is about.
	byOwner map[types.UID][]item
	// byClaim has a Pod under each claim that it mounts.
	byClaim map[types.NamespacedName][]item
}

// reader makes each List once, and several at a time. Only its search's goroutine may call it.
type reader struct {
	ctx     context.Context
	cluster Cluster
	lists   map[query]func() (*listing, error)
	Failures
}

func newReader(ctx context.Context, cluster Cluster) *reader {
	return &reader{ctx: ctx, cluster: cluster, lists: map[query]func() (*listing, error){}}
}

// inBackground starts read, and returns a function that waits for its result until ctx ends.
func inBackground[T any](ctx context.Context, read func() (T, error)) func() (T, error) {
	return source.Start(ctx, func() (result T, err error) {
		defer func() {
			// A fake panics on a kind that it was not set up for, and the wait's error must survive that.
			if r := recover(); r != nil {
				err = fmt.Errorf("the client panicked: %v", r)
			}
		}()
		if ctx.Err() != nil {
			return result, ctx.Err()
		}
		return read()
	})
}

// start begins a List, unless it has been made. The function that it returns waits for the answer, which
// is empty, with no maps, if the List failed.
func (r *reader) start(kind Kind, q query) func() *listing {
	q.kind = kind.GroupVersionKind
	wait, started := r.lists[q]
	switch {
	case started:
	case len(r.lists) >= maxLists:
		wait = func() (*listing, error) { return nil, errTooMany }
	default:
		wait = inBackground(r.ctx, func() (*listing, error) { return r.list(kind, q) })
		r.lists[q] = wait
	}
	return func() *listing {
		l, err := wait()
		if err == nil {
			return l
		}
		if !source.IsUnserved(err) {
			r.Note(kind.Kind, err)
		}
		return &listing{}
	}
}

func (r *reader) list(kind Kind, q query) (*listing, error) {
	list, err := r.cluster.List(r.ctx, q.kind, q.namespace, metav1.ListOptions{LabelSelector: q.labels, FieldSelector: q.fields})
	if err != nil {
		return nil, err
	}
	l := &listing{byName: map[types.NamespacedName]item{}, byOwner: map[types.UID][]item{}, byClaim: map[types.NamespacedName][]item{}}
	goType := goTypeOf(kind.GroupKind())
	err = meta.EachListItem(list, func(listed runtime.Object) (err error) {
		obj, ok := listed.(object.Object)
		if goType != nil {
			obj, err = object.Convert(listed, goType)
		}
		if ok && err == nil {
			l.items = append(l.items, item{obj, kind})
		}
		return err
	})
	slices.SortFunc(l.items, func(a, b item) int { return object.Compare(a.Object, b.Object) })
	for _, i := range l.items {
		l.byName[object.Key(i.Object)] = i
		for _, owner := range ownersOf(i.Object) {
			if owner != "" {
				l.byOwner[owner] = append(l.byOwner[owner], i)
			}
		}
		if pod, ok := i.Object.(*corev1.Pod); ok {
			for _, name := range claimsOf(pod) {
				claim := types.NamespacedName{Namespace: pod.Namespace, Name: name}
				l.byClaim[claim] = append(l.byClaim[claim], i)
			}
		}
	}
	return l, err
}

// listAll lists several kinds side by side.
func (r *reader) listAll(kinds []Kind, q query) []*listing {
	waits := make([]func() *listing, len(kinds))
	for i, kind := range kinds {
		waits[i] = r.start(kind, q)
	}
	listings := make([]*listing, len(kinds))
	for i, wait := range waits {
		listings[i] = wait()
	}
	return listings
}
