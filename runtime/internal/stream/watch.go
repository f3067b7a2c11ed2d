package stream

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/watch"
)

// minHealthyWatch is how long a watch without events must last for its end to count as normal.
// client-go turns some failures to connect into a watch that closes at once.
const minHealthyWatch = time.Second

// maxWatchDelay is how long a watch that cannot replay may take to open, before that time is a gap.
const maxWatchDelay = time.Second

// maxPositionAge is how long a resourceVersion may go without an event or a bookmark before a catch-up
// gets a newer one. A watch cache keeps 75 s of history. Bookmarks normally see to this, but none comes
// for a resource without a watch cache, nor on a watch that is short or that the client cuts.
const maxPositionAge = 20 * time.Second

// eventSource is an open watch, or a handler on an informer. Either direct or buffer is set.
type eventSource struct {
	// direct is the channel of a watch that can be reopened from a resourceVersion, and request is
	// that watch's context, which ends if the server fails to close it on time.
	direct  <-chan watch.Event
	request context.Context
	// buffer queues the events of an informer, or of a watch that cannot be reopened without loss.
	buffer *buffer

	// fake marks a fake client, which queues each event before the write that causes it returns.
	fake bool
	// informer marks an informer, whose objects are shared with its other users.
	informer bool
	heard    *lastHeard
	// replay marks the second watch of a catch-up.
	replay bool
	// partial marks events that are delivered as part of a list.
	partial bool
}

// watch opens a watch from the stream's position, and follows it until it ends.
func (s *Stream) watch(ctx context.Context) error {
	options := s.config.Filter.options
	options.ResourceVersion = s.position.resourceVersion
	asked := time.Now()
	w, err := s.reader.watch(ctx, options, s.config.StallTimeout)
	if err != nil {
		return err
	}
	defer w.Stop()
	if options.ResourceVersion == "" && w.remote && !s.position.remote && !s.retry.cachedReads {
		// The client reads from a cache, whose lists have no resourceVersion, but watches the server.
		s.retry.cachedReads = true
		s.position.valid = false
		return nil
	}
	if isFakeWatch(w.Interface) || options.ResourceVersion == "" {
		if s.retry.hasBackedOff() || time.Since(asked) > maxWatchDelay {
			s.emit(Change{Type: Gap, Time: s.position.confirmed, Err: errWatchLate})
		}
		return s.followWithoutResourceVersion(ctx, w.Interface, nil)
	}
	return s.follow(ctx, &eventSource{direct: w.ResultChan(), request: w.ctx})
}

// follow delivers events, and serves calls of CatchUp between them. It returns why it had to stop.
func (s *Stream) follow(ctx context.Context, events *eventSource) error {
	s.watched = true
	s.isWatching.Store(true)
	defer s.isWatching.Store(false)
	s.emit(Change{Type: Watching})
	opened := time.Now()
	from := s.position.resourceVersion

	s.overtaken = false
	var err error
	for err == nil {
		if s.catchUp.barrier != nil {
			s.advanceCatchUp(events)
		}
		switch {
		case s.overtaken && s.catchUp.barrier == nil:
			// A replay has delivered what this watch has not. Nothing is lost by replacing it now.
			err = errWatchStalled
		case s.catchUp.due() && ctx.Err() == nil:
			err = s.startCatchUp(ctx, events)
		default:
			err = s.deliverNext(ctx, events)
		}
	}

	if events.buffer == nil && events.request.Err() != nil && !errors.As(err, new(fatalError)) {
		err = errWatchStalled
	}
	advanced := s.position.resourceVersion != from
	closedNormally := errors.Is(err, errWatchClosed) && time.Since(opened) >= minHealthyWatch
	switch {
	case advanced:
		s.retry.reset()
		s.position.confirm()
	case closedNormally:
		s.retry.reset()
		s.position.confirmed = time.Now()
	case errors.Is(err, errWatchStalled):
		s.retry.recent.stalls++
	}
	if s.config.KeepHistory && events.direct != nil && time.Since(s.position.advancedAt) >= maxPositionAge {
		s.catchUp.refresh()
	}
	return err
}

// deliverNext waits for the next event, or for the catch-up to need attention, and handles it.
func (s *Stream) deliverNext(ctx context.Context, events *eventSource) error {
	// The fast path for a backlog of events. The select below locks every channel in it.
	if !s.catchUp.inProgress() && ctx.Err() == nil {
		select {
		case event, open := <-events.direct:
			return s.apply(events, eventOrClosed(event, open))
		default:
		}
	}
	var buffered <-chan struct{}
	if events.buffer != nil {
		buffered = events.buffer.ready
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case event, open := <-events.direct:
		return s.apply(events, eventOrClosed(event, open))
	case <-buffered:
		return s.applyAll(events, events.buffer.take())
	case <-s.catchUp.wake:
	case <-s.catchUp.postponed:
		s.catchUp.resume()
	case event, open := <-s.catchUp.replayed():
		return s.applyReplayed(ctx, eventOrClosed(event, open))
	case <-s.catchUp.quiet():
		return s.barrierTimedOut(ctx, events)
	}
	return nil
}
