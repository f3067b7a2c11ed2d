package stream

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

const (
	// linger is how long a watch must be quiet once it has delivered all that a list showed. A list
	// cannot show an object that came and went, but its events are by then on their way.
	linger = 10 * time.Millisecond
	// patience is how long a watch that owes events may be quiet before it is reopened.
	patience = time.Second
)

// CatchUp asks for a CaughtUp change whose Ticket is at least the one returned. It comes once
// everything written before this call has been delivered.
func (s *Stream) CatchUp() uint64 {
	ticket := s.requested.Add(1)
	signal(s.wake)
	return ticket
}

// barrier is a consistent list that the watch has yet to reach. Nothing is read from the watch
// during the list, so each difference between the two is an event that the watch still owes.
type barrier struct {
	snapshot
	// owed holds the version to wait for, or nil for a deletion.
	owed  map[types.NamespacedName]Object
	timer *time.Timer
}

// catchUp starts on the latest request, unless the stream is busy with an earlier one.
func (s *Stream) catchUp(ctx context.Context, f feed) error {
	if s.barrier != nil || s.requested.Load() == s.answered {
		return nil
	}
	if f.inMemory {
		snap := s.newSnapshot()
		if err := s.applyAll(f, f.buffer.flush()); err != nil {
			return err
		}
		s.answer(snap)
		return nil
	}
	snap, err := s.list(ctx, s.config.StallTimeout)
	if err != nil {
		return err
	}
	owed := map[types.NamespacedName]Object{}
	for _, key := range s.goneFrom(snap) {
		owed[key] = nil
	}
	for _, obj := range snap.objects {
		if !sameVersion(s.known[KeyOf(obj)], obj) {
			owed[KeyOf(obj)] = obj
		}
	}
	snap.objects = nil
	s.barrier = &barrier{snapshot: snap, owed: owed, timer: time.NewTimer(patience)}
	s.barrier.rearm()
	s.progressBarrier()
	signal(s.wake) // A newer request may have been passed over.
	return nil
}

// progressBarrier follows each event.
func (s *Stream) progressBarrier() {
	b := s.barrier
	if b == nil {
		return
	}
	order, err := resourceversion.CompareResourceVersion(s.cursor, b.version)
	switch {
	case len(b.owed) > 0:
		b.rearm()
	case err != nil: // Without an order, lingering anew after each event might never end.
	case order < 0:
		b.rearm()
	default:
		s.passBarrier()
	}
}

func (s *Stream) barrierExpired(f feed) error {
	switch {
	case len(s.barrier.owed) == 0:
		s.passBarrier()
	case f.buffer == nil:
		return errStalled
	}
	return nil
}

func (s *Stream) passBarrier() {
	snap := s.barrier.snapshot
	s.barrier = nil
	s.answer(snap)
}

// answer reports that the stream has reached a snapshot, if anyone asked before it was read.
func (s *Stream) answer(snap snapshot) {
	if snap.ticket > s.answered {
		s.answered = snap.ticket
		s.emit(Change{Type: CaughtUp, Ticket: snap.ticket, Time: snap.started})
	}
}

// The methods below do nothing on a nil barrier.

func (b *barrier) reached(key types.NamespacedName, now Object) {
	if b == nil {
		return
	}
	if want, owed := b.owed[key]; owed && sameVersion(want, now) {
		delete(b.owed, key)
		b.rearm()
	}
}

func (b *barrier) rearm() {
	switch {
	case b == nil:
	case len(b.owed) > 0:
		b.timer.Reset(patience)
	default:
		b.timer.Reset(linger)
	}
}

func (b *barrier) expired() <-chan time.Time {
	if b == nil {
		return nil
	}
	return b.timer.C
}
