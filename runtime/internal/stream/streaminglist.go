package stream

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// initialEventsTimeout limits the wait for the bookmark that ends the initial events. A server
// that ignores sendInitialEvents never sends it.
const initialEventsTimeout = 10 * time.Second

// maxClosedStreamingLists is how many in a row the server may end before that bookmark, until a List takes over.
const maxClosedStreamingLists = 3

// streamingList lists and then watches in one request (sendInitialEvents, or "WatchList"). It is
// used when the client's rate limiter holds up reads, since a Watch does not pass through that.
func (s *Stream) streamingList(ctx context.Context) error {
	snap, w, err := s.reader.streamingList(ctx)
	switch {
	case err == nil:
		defer w.Stop()
		s.retry.throttled = false
		s.syncTo(snap)
		return s.follow(ctx, &eventSource{direct: w.ResultChan(), request: w.ctx})
	case s.retry.noStreamingLists:
		return nil // A List will meet the error again, if it is a real one.
	default:
		// The read may only have been slow, and the server may refuse nothing but watches.
		s.retry.throttled = s.retry.throttled && !apierrors.IsTooManyRequests(err)
		return s.acceptRead(snap, err)
	}
}

// streamingList returns the initial events as a snapshot, and the watch that goes on from there.
func (r *reader) streamingList(ctx context.Context) (snapshot, *timedWatch, error) {
	sendInitialEvents := true
	options := r.filter.options
	options.SendInitialEvents = &sendInitialEvents
	options.ResourceVersionMatch = metav1.ResourceVersionMatchNotOlderThan

	snap := snapshot{began: r.now(), remote: true}
	w, err := r.watch(ctx, options, r.stallTimeout)
	if err == nil {
		if err = r.readInitialEvents(ctx, w.Interface, &snap); err == nil {
			r.retry.streamed = true
			r.retry.closedStreamingLists = 0
			return snap, w, nil
		}
		w.Stop()
		// client-go gives an empty watch for some failures to connect too. Those do not count.
		if errors.Is(err, errWatchClosed) && w.remote {
			r.retry.closedStreamingLists++
		}
	}
	// A server without streaming lists fails in one of many ways, depending on its version and its etcd's.
	// These errors say nothing about that, and nor does a passing 500 from a server that has streamed one.
	unrelated := isUnserved(err) || isOverloadOrOutage(err) || apierrors.IsUnauthorized(err) ||
		errors.Is(err, errVerbRefused) || ctx.Err() != nil ||
		errors.Is(err, errWatchClosed) && r.retry.closedStreamingLists < maxClosedStreamingLists ||
		r.retry.streamed && apierrors.IsInternalError(err) && r.retry.recent.backoff < time.Second
	r.retry.noStreamingLists = !unrelated
	snap.objects = nil
	return snap, nil, err
}

// readInitialEvents adds a streaming list's objects to snap, up to the bookmark that ends them.
func (r *reader) readInitialEvents(ctx context.Context, w watch.Interface, snap *snapshot) error {
	if isFakeWatch(w) {
		return errors.ErrUnsupported
	}
	limit := min(initialEventsTimeout, r.stallTimeout)
	timeout := time.NewTimer(limit)
	defer timeout.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-timeout.C:
			return errors.ErrUnsupported
		case event, open := <-w.ResultChan():
			timeout.Reset(limit) // A long list on a slow link is still a list.
			if !open {
				return errWatchClosed
			}
			if done, err := r.addInitialEvent(event, snap); done || err != nil {
				return err
			}
		}
	}
}

func (r *reader) addInitialEvent(event watch.Event, snap *snapshot) (done bool, err error) {
	if event.Type == watch.Error {
		return false, apierrors.FromObject(event.Object)
	}
	obj, err := r.convert(event.Object)
	switch {
	case err != nil:
		return false, err
	case event.Type == watch.Added:
		return false, snap.add(obj, r.filter, true)
	case event.Type != watch.Bookmark:
		// A change before the end of the list: the server has opened an ordinary watch.
		return false, errors.ErrUnsupported
	case obj.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true":
		snap.resourceVersion = obj.GetResourceVersion()
		return true, nil
	default:
		return false, nil
	}
}
