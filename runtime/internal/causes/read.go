package causes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

var (
	errTooMany        = errors.New("past the limit on requests")
	errTooManyObjects = errors.New("past the limit on objects")
)

// query is one List, with its pages.
type query struct {
	kind                      schema.GroupVersionKind
	namespace, labels, fields string
	// limit is on objects, and is maxListed if zero.
	limit int
}

// reader makes each List once, and several at a time. Only its search's goroutine may call it.
type reader struct {
	ctx     context.Context
	cluster Cluster
	lists   map[query]func() (*listing, error)
	// lastPage, if set, is when to stop paging, so that time is left to follow what has been found.
	lastPage time.Time
	Failures
}

func newReader(ctx context.Context, cluster Cluster) *reader {
	r := &reader{ctx: ctx, cluster: cluster, lists: map[query]func() (*listing, error){}}
	if deadline, ok := ctx.Deadline(); ok {
		r.lastPage = deadline.Add(-time.Until(deadline) / 5)
	}
	return r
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

// start begins a List, unless it has been made. The function that it returns waits for the answer, and
// notes what is missing from that.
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
		if l == nil {
			l = &listing{kind: kind}
		}
		l.note = r.Note
		switch {
		case err == nil, source.IsUnserved(err):
		case len(l.objects) == 0:
			r.Note(kind.Kind, err)
		case q.limit != firstWarnings: // The search has another way to the rest of those.
			r.Note(fmt.Sprintf("%s after the first %d", kind.Kind, len(l.objects)), err)
		}
		return l
	}
}

// list returns the pages that it has read, also with an error.
func (r *reader) list(kind Kind, q query) (*listing, error) {
	l := &listing{kind: kind}
	limit := cmp.Or(q.limit, maxListed)
	options := metav1.ListOptions{LabelSelector: q.labels, FieldSelector: q.fields, Limit: int64(min(limit, pageSize))}
	for {
		page, err := r.cluster.List(r.ctx, q.kind, q.namespace, options)
		if err != nil {
			return l, err
		}
		next := page.(metav1.ListInterface).GetContinue()
		if next == source.NoPaging && options.Limit != 0 {
			options.Limit = 0
			continue
		}
		switch err := l.add(page); {
		case err != nil:
			return l, err
		case next == "", next == source.NoPaging:
			l.isWhole = true
			return l, nil
		case len(l.objects) >= limit:
			return l, errTooManyObjects
		case !r.lastPage.IsZero() && time.Now().After(r.lastPage):
			return l, context.DeadlineExceeded
		}
		options.Continue = next
	}
}

// startAll lists several kinds side by side, and yields each answer in turn.
func (r *reader) startAll(kinds []Kind, q query) iter.Seq[*listing] {
	waits := make([]func() *listing, len(kinds))
	for i, kind := range kinds {
		waits[i] = r.start(kind, q)
	}
	return func(yield func(*listing) bool) {
		for _, wait := range waits {
			if !yield(wait()) {
				return
			}
		}
	}
}

// finish returns once no request is left. The context must have ended.
func (r *reader) finish() {
	for _, wait := range r.lists {
		_, _ = wait() // Nothing needed it.
	}
}
