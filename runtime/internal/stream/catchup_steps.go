package stream

import (
	"context"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

// maxListedToCatchUp is the size of a selection past which it pays to ask first for only the server's
// resourceVersion. If the server's last write was to the selection, the watch reaches that, and no list is needed.
const maxListedToCatchUp = 500

// startCatchUp makes the read that the watch must reach before CaughtUp can be delivered.
func (s *Stream) startCatchUp(ctx context.Context, events *eventSource) error {
	switch {
	case events.fake:
		return s.catchUpWithFake(events)
	case len(s.store.objects) > maxListedToCatchUp && s.canReplay(events) && s.position.remote:
		return s.setBarrier(ctx, events, s.reader.listOne)
	case s.config.GetFirst && !s.config.KeepHistory:
		return s.setBarrier(ctx, events, s.reader.getOrList)
	default:
		// Only a List gives a resourceVersion, which helps to prove that a history is complete.
		return s.setBarrier(ctx, events, s.reader.list)
	}
}

func (s *Stream) setBarrier(ctx context.Context, events *eventSource, read readFunc) error {
	snap, err := s.readForCatchUp(ctx, events, read)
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

// readForCatchUp makes the read, or a streaming list if the client's rate limiter would hold that up.
func (s *Stream) readForCatchUp(ctx context.Context, events *eventSource, read readFunc) (snapshot, error) {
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
	case len(b.pending) > 0, b.settled, b.hasOnlyVersion():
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

// barrierTimedOut is called when the watch alone will not do: an event is overdue, the watch has
// stopped short of a bare resourceVersion, or nothing is pending and the history has yet to be proved complete.
func (s *Stream) barrierTimedOut(ctx context.Context, events *eventSource) error {
	b := s.catchUp.barrier
	switch {
	case !s.catchUp.wanted() && !s.catchUp.refreshing:
		s.catchUp.drop()
	case b.hasOnlyVersion():
		s.catchUp.drop()
		return s.setBarrier(ctx, events, s.reader.list)
	case s.catchUp.replay != nil:
	case s.canReplay(events):
		return s.openReplay(ctx)
	case len(b.pending) == 0:
		b.complete = true
	}
	return nil
}
