package stream

import (
	"context"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

// maxListedToCatchUp is the size of a selection past which it costs less to ask only for the server's
// resourceVersion, although the proof that the watch has reached that may take a second.
const maxListedToCatchUp = 500

// startCatchUp makes the read that the watch must reach before CaughtUp can be delivered.
func (s *Stream) startCatchUp(ctx context.Context, events *eventSource) error {
	if events.fake {
		return s.catchUpWithFake(events)
	}
	snap, err := s.readForCatchUp(ctx, events)
	switch {
	case err == nil && snap.isCut:
		s.catchUp.barrier = newVersionBarrier(snap)
	case err == nil:
		s.catchUp.barrier = newBarrier(snap, s.store, s.config.Filter.closedSize(snap.objects))
	case ctx.Err() == nil && isTransient(err):
		// The watch may be healthy, so it goes on during the backoff.
		s.emit(Change{Type: Retrying, Ticket: snap.began.ticket, Err: err})
		s.catchUp.postpone(s.retry.backOff(err))
	default:
		return err
	}
	return nil
}

// readForCatchUp makes the cheapest consistent read that the client's rate limiter does not hold up.
func (s *Stream) readForCatchUp(ctx context.Context, events *eventSource) (snapshot, error) {
	read := s.reader.list
	// Only a List gives a resourceVersion, which helps to prove that a history is complete.
	if s.config.GetFirst && !s.config.KeepHistory {
		read = s.reader.getOrList
	}
	if len(s.store.objects) > maxListedToCatchUp && s.canReplay(events) && s.position.remote && !s.replayHasFailed {
		read = s.reader.listOne
	}
	if events.direct == nil || !s.canAvoidRateLimiter() && !s.retry.cachedReads {
		return s.readInTurn(ctx, read, s.config.StallTimeout)
	}
	if !s.retry.cachedReads {
		if snap, err := s.readInTurn(ctx, read, s.config.QuickRead); !source.IsThrottled(err) {
			return snap, err
		}
	}
	snap, w, err := s.reader.streamingList(ctx)
	switch {
	case err == nil:
		w.Stop()
	case s.retry.noStreamingLists && !s.retry.cachedReads:
		return s.readInTurn(ctx, read, s.config.StallTimeout)
	}
	return snap, err
}

// advanceCatchUp answers the barrier if it has been passed, and otherwise sees to it that it will be.
func (s *Stream) advanceCatchUp(events *eventSource) {
	b := s.catchUp.barrier
	b.advance(s.position.resourceVersion)
	switch {
	case b.passed():
		// Every event up to the list is now known to have been delivered, so a watch may resume from there.
		if b.complete && events.direct != nil && isBefore(s.position.resourceVersion, b.resourceVersion) {
			s.position.resourceVersion = b.resourceVersion
		}
		if b.complete {
			s.position.confirm()
		}
		s.catchUp.answer(b.began)
	case len(b.pending) > 0, b.settled:
	case s.canReplay(events):
		b.settled = true
		b.timer.Reset(0)
	default:
		b.settled = true
		b.timer.Reset(quietPeriod)
	}
}

func (s *Stream) canReplay(events *eventSource) bool {
	return events.direct != nil && isOrdered(s.position.resourceVersion)
}

// barrierTimedOut is called when the watch alone will not do: an event is overdue, or none is
// pending and the history has yet to be proved complete.
func (s *Stream) barrierTimedOut(ctx context.Context, events *eventSource) error {
	b := s.catchUp.barrier
	switch {
	case !s.catchUp.wanted() && !s.catchUp.refreshing:
		s.catchUp.drop()
	case s.catchUp.replay != nil:
	case s.canReplay(events):
		return s.openReplay(ctx)
	case len(b.pending) == 0:
		b.complete = true
	}
	return nil
}
