package stream

import (
	"context"
	"errors"
	"fmt"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

// relist lists the selection, to find a resourceVersion to watch from. It runs at the start, and
// whenever the position has been invalidated, as it is after a 410 (see retryState.decide).
func (s *Stream) relist(ctx context.Context) error {
	snap, err := s.readInTurn(ctx, s.reader.list, s.readTimeout())
	if s.canAvoidRateLimiter() && source.IsThrottled(err) {
		s.retry.throttled = true
		return nil
	}
	if err == nil && snap.resourceVersion == "" && s.mayBeCached(snap) {
		return s.lookPastCache(ctx, snap)
	}
	return s.acceptRead(snap, err)
}

// initialGet starts the stream with a Get. The watch then starts from the object's own
// resourceVersion, so no List is needed unless the object is absent or that resourceVersion has
// expired.
func (s *Stream) initialGet(ctx context.Context) error {
	snap, err := s.readInTurn(ctx, s.reader.get, s.readTimeout())
	switch {
	case isUnserved(err):
		// A client that lacks the object's namespace gets the same 404. A List tells the two apart.
		return nil
	case source.IsThrottled(err):
		s.retry.throttled = true
		return nil
	case err != nil:
		return err
	case s.mayBeCached(snap):
		return nil
	}
	s.syncTo(snap)
	// Fake clients set no UID, and no watch can start from the resourceVersion of their objects.
	s.position.valid = len(snap.objects) == 1 && isFromServer(snap.objects[0])
	if s.position.valid && !snap.remote && ctx.Err() == nil {
		// A test may have set both. client-go's fakes would then replay every object that they take to
		// be newer, and panic after a hundred. A list's resourceVersion is the better one to start from.
		if list, err := s.reader.list(ctx, s.config.StallTimeout); err == nil {
			s.syncTo(list)
		}
	}
	return nil
}

// acceptRead syncs to the result of a read, and passes its error on.
//
// A resource that is not served counts as empty, unless objects of it are known or the source doubts it.
// They may well still exist: their API version may have been withdrawn, or the server may be starting.
func (s *Stream) acceptRead(snap snapshot, err error) error {
	switch {
	case err == nil:
		s.syncTo(snap)
	case errors.As(err, new(*source.MayExistError)):
	case isUnserved(err):
		err = fmt.Errorf("the resource is not served (is its CRD installed?): %w", err)
		if s.store.empty() {
			snap.unserved = err
			s.syncTo(snap)
		}
	}
	return err
}

// syncTo brings the stream to a snapshot. It emits a Gap if events may have been lost, then the
// difference from the store, and then CaughtUp if that was asked for before the read began.
func (s *Stream) syncTo(snap snapshot) {
	if why := s.position.gapBefore(snap); why != nil && !s.provesNothingLost(snap) {
		s.emit(Change{Type: Gap, Time: s.position.confirmed, Err: why})
	}
	s.position.moveTo(snap)
	s.store.replace(snap)
	s.catchUp.answer(snap.began)
}

// provesNothingLost reports whether the one selected name has kept its resourceVersion. No other
// selection allows such proof: an object may have been created and deleted unseen.
func (s *Stream) provesNothingLost(snap snapshot) bool {
	if s.config.Filter.name == "" || len(snap.objects) != 1 {
		return false
	}
	obj := snap.objects[0]
	return obj.GetResourceVersion() != "" && s.store.hasOnly(obj)
}
