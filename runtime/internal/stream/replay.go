package stream

import (
	"cmp"
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

const (
	// minReplay is the shortest timeout that a server accepts. It is four times the lateness measured
	// on a new watch of a resource without a watch cache.
	minReplay = time.Second
	maxReplay = 10 * time.Second
	// clockTolerance allows for a server whose clock runs faster than ours.
	clockTolerance = 10 * time.Millisecond
)

var (
	errReplayCut = errors.New("a watch was cut before its timeout; catching up needs one to last a second or more, so check rest.Config.Timeout and any proxy")
	errEventLost = apierrors.NewResourceExpired("a read shows a change that no watch delivers")
)

// replay is a second, short watch from the stream's position, opened beside the first during a
// catch-up. The first stays open, so nothing in flight on it is lost. Whichever has an event first
// delivers it.
//
// A new watch is sent the backlog at once, so it makes up for a first watch that has gone silent.
// It also proves that there is no backlog. A bookmark would do that, but takes two seconds, and
// never comes from an idle server or for a resource without a watch cache. The server's ending the
// watch at its timeout does as well: that end arrives behind every event, however slow the link.
//
// client-go reports a broken connection just as it does that end, so only the time tells them apart.
// An early end proves nothing. A late one may be either, and counts once a second replay agrees.
type replay struct {
	watch   *timedWatch
	timeout time.Duration
	// The server's timeout began between requested and opened.
	requested, opened time.Time
	// idleSince is when the watch opened, or last delivered an event.
	idleSince time.Time
}

func (s *Stream) openReplay(ctx context.Context) error {
	b := s.catchUp.barrier
	// The longer the catch-up has taken so far, the slower the server, and the more time it gets.
	timeout := cmp.Or(b.lateReplay, min(max(2*time.Since(b.began.time), minReplay), maxReplay).Round(time.Second))
	options := s.config.Filter.options
	options.ResourceVersion = s.position.resourceVersion
	requested := time.Now()
	w, err := s.reader.watch(ctx, options, timeout)
	if err != nil {
		return s.replayFailed(ctx, err)
	}
	s.catchUp.replay = &replay{watch: w, timeout: timeout, requested: requested, opened: time.Now(), idleSince: time.Now()}
	s.position.duplicates = true
	return nil
}

// applyReplayed takes one event of the replay.
func (s *Stream) applyReplayed(ctx context.Context, event watch.Event) error {
	r := s.catchUp.replay
	b := s.catchUp.barrier
	switch event.Type {
	case watch.Error:
		s.catchUp.closeReplay()
		return s.replayFailed(ctx, apierrors.FromObject(event.Object))
	case eventClosed:
		return s.replayEnded(ctx)
	case watch.Bookmark:
	default:
		// What was written after the read is no backlog. Without a resourceVersion, the read cannot tell.
		if obj, ok := event.Object.(object.Object); ok && !isBefore(b.resourceVersion, obj.GetResourceVersion()) {
			r.idleSince = time.Now()
		}
	}
	return s.apply(&eventSource{replay: true}, event)
}

// replayEnded decides what the end of the replay proves, and arranges another if that is not enough.
func (s *Stream) replayEnded(ctx context.Context) error {
	r := s.catchUp.replay
	b := s.catchUp.barrier
	margin := r.timeout / 4
	// An end that follows closely on an event, or on the start, may have cut the backlog short.
	idle := r.watch.ctx.Err() == nil && time.Since(r.idleSince) >= r.timeout-margin
	s.catchUp.closeReplay()
	switch {
	case time.Since(r.requested) < r.timeout-clockTolerance:
		return s.replayFailed(ctx, errReplayCut)
	case !idle, len(b.pending) > 0 && r.timeout < maxReplay:
		b.lateReplay = 0
		b.timer.Reset(s.retry.backOff(errWatchClosed))
	case time.Since(r.opened) > r.timeout+margin && b.lateReplay == 0:
		b.lateReplay = r.timeout
		b.timer.Reset(0)
	case len(b.pending) > 0:
		// As when a watch was resumed between two events of one revision. Only a relist gets past that.
		return errEventLost
	default:
		b.complete = true
	}
	return nil
}

// replayFailed arranges another try. The first watch may be healthy, so even a 410 does not end it.
func (s *Stream) replayFailed(ctx context.Context, err error) error {
	if ctx.Err() != nil || !isTransient(err) && !isExpired(err) {
		s.catchUp.drop() // Its timer is spent, and the stream may yet recover, as from a 401.
		return err
	}
	b := s.catchUp.barrier
	s.emit(Change{Type: Retrying, Ticket: b.began.ticket, Err: err})
	b.timer.Reset(s.retry.backOff(err))
	return nil
}
