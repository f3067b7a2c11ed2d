package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var errNoWatch = errors.New("the client has no Watch method")

// pollSlack is how late a poll may be before the time since the last is a gap. A busy machine can take a second for one read.
const pollSlack = 2 * time.Second

// poll reads the selection once, and waits for the poll interval or a call of CatchUp.
func (s *Stream) poll(ctx context.Context) error {
	if s.config.MustWatch || !s.reader.canList() && !s.reader.canGet() {
		return s.cannotPoll()
	}
	if !s.polling {
		s.polling = true
		why := cmp.Or(s.retry.lastRefusal, errNoWatch)
		switch {
		case s.watched && s.config.KeepHistory:
			// Even if nothing has been lost so far, the caller is counting on a watch.
			s.emit(Change{Type: Gap, Time: s.position.confirmed, Err: why})
		case s.watched, s.retry.hasBackedOff():
			s.position.invalidate(why)
		}
		s.emit(Change{Type: Polling, Err: why})
	}
	snap, err := s.reader.getOrList(ctx, s.config.StallTimeout)
	if s.config.KeepHistory && time.Since(s.position.confirmed) > s.config.PollInterval+pollSlack {
		s.position.invalidate(cmp.Or(err, errUnsampled))
	}
	if err := s.acceptRead(snap, err); err != nil {
		// Callers accept missing what happens between two polls, but an outage is a Gap.
		if !errors.Is(err, errVerbRefused) {
			s.position.invalidate(err)
		}
		return err
	}
	s.retry.reset()
	select {
	case <-ctx.Done():
	case <-s.catchUp.wake:
	case <-time.After(s.pollPause()):
	}
	return nil
}

// minPollPause is the first pause of a stream that polls quickly at first.
const minPollPause = 5 * time.Millisecond

// pollPause is a quarter of the time so far, which is then the most that polling adds to a wait.
func (s *Stream) pollPause() time.Duration {
	if !s.config.PollQuicklyAtFirst {
		return s.config.PollInterval
	}
	return min(max(time.Since(s.started)/4, minPollPause), s.config.PollInterval)
}

// cannotPoll returns the error for a stream that has no way left to read. The error is fatal,
// unless it is a 403 that is to be retried, in which case every verb gets another chance.
func (s *Stream) cannotPoll() error {
	err := s.retry.lastRefusal
	switch {
	case s.config.RetryForbidden && apierrors.IsForbidden(err):
		if s.polling {
			s.position.invalidate(err)
		}
		s.polling = false
		s.retry.forgetRefusals()
		return err
	case err == nil:
		err = fmt.Errorf("%w, and polling would lose events; with controller-runtime, use client.NewWithWatch", errNoWatch)
	case s.config.MustWatch:
		err = fmt.Errorf("%w; list and watch are both needed, since polling would lose events", err)
	}
	return fatalError{err}
}
