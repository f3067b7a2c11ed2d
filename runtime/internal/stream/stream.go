package stream

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

// Config says what a stream reads, and how.
type Config struct {
	Source source.Source
	Filter Filter
	// GetFirst starts with a Get if the filter allows one. That is far cheaper than a consistent List.
	GetFirst bool
	// QuickRead, if set, is the deadline of a Get or List that is not to queue in the client's rate
	// limiter. If the read misses it, a streaming list takes its place (see ratelimit.go).
	QuickRead time.Duration
	// Turns, if set, limits the reads that queue in the rate limiter where lists cannot be streamed.
	Turns *Turns
	// KeepHistory says that a Gap is worth extra requests to avoid.
	KeepHistory bool
	// MustWatch makes the lack of a watch an error, where the stream would otherwise poll.
	MustWatch bool
	// RetryForbidden retries a 403 that would otherwise end the stream.
	RetryForbidden bool
	// PollInterval is the pause between two reads when there is no watch.
	PollInterval time.Duration
	// PollQuicklyAtFirst makes that pause start short, and grow with the age of the stream.
	PollQuicklyAtFirst bool
	// RunAhead keeps the stream reading while the consumer handles a change (see ahead.go).
	RunAhead bool
	// StallTimeout limits each Get and List, and is the timeout that each watch asks of the server.
	StallTimeout time.Duration
}

// Stream delivers the changes to a selection of objects. Only CatchUp, Withdraw and Wanted are
// safe for concurrent use.
type Stream struct {
	config Config

	reader   *reader
	store    *store
	position position
	retry    *retryState
	catchUp  *catchUp

	// getFirst is set until the Get that Config.GetFirst asks for has been tried.
	getFirst bool
	// watched is set once a watch has been open, and polling once Polling has been delivered.
	watched, polling bool
	isWatching       atomic.Bool
	// lateUntil is the ticket that ends what a late watch replays, or zero (ahead.go).
	lateUntil atomic.Uint64
	// At most one of these is set, once the client is known to be one or the other (cached.go).
	isFake, leftCache bool

	// overtaken says that a replay has delivered an event which the open watch has not.
	overtaken bool

	started time.Time

	yield  func(Change) bool
	cancel context.CancelFunc
	// stopped is set once yield has returned false.
	stopped bool
}

// New returns a stream that has made no request yet.
func New(config Config) *Stream {
	s := &Stream{config: config}
	s.store = newStore(s.emit)
	s.retry = newRetryState(config.RetryForbidden, s.emit)
	s.catchUp = newCatchUp(s.emit)
	s.reader = &reader{
		source:       config.Source,
		filter:       &s.config.Filter,
		stallTimeout: config.StallTimeout,
		retry:        s.retry,
		now:          s.catchUp.now,
	}
	s.getFirst = config.GetFirst && s.reader.canGet()
	return s
}

// Run calls yield for each change, on the caller's goroutine. It returns nil once yield returns
// false, and an error if the context ends or a request fails for good. Call it only once.
func (s *Stream) Run(ctx context.Context, yield func(Change) bool) error {
	if s.config.RunAhead {
		return s.runAhead(ctx, yield)
	}
	return s.run(ctx, yield)
}

func (s *Stream) run(parent context.Context, yield func(Change) bool) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	s.yield = yield
	s.cancel = cancel
	s.reader.source = s.config.Source.Interruptible(ctx)
	s.started = time.Now()
	defer s.catchUp.drop()

	for ctx.Err() == nil {
		err := s.step(ctx)
		if err == nil || ctx.Err() != nil {
			continue
		}
		if err := s.recoverFrom(ctx, err); err != nil {
			return err
		}
	}
	if s.stopped {
		return nil
	}
	return parent.Err()
}

// CatchUp asks for a CaughtUp change whose Ticket is at least the one returned. It comes once
// everything written before this call has been delivered, to the given depth.
func (s *Stream) CatchUp(depth Depth) uint64 { return s.catchUp.request(depth) }

// Withdraw says that the callers of that many CatchUps, answered or not, have stopped waiting.
// Once none is left, the stream makes no more lists to catch up: each one holds up the watch.
func (s *Stream) Withdraw(calls int) { s.catchUp.withdraw(calls) }

// Wanted reports whether any call of CatchUp has not been withdrawn.
func (s *Stream) Wanted() bool { return s.catchUp.wanted() }

// step runs the state that the stream is in, until that state ends or fails.
func (s *Stream) step(ctx context.Context) error {
	switch {
	case s.config.Source.Informer != nil:
		return s.followInformer(ctx)
	case !s.reader.canWatch():
		return s.poll(ctx)
	case s.position.valid:
		return s.watch(ctx)
	case s.getFirst:
		s.getFirst = false
		return s.initialGet(ctx)
	case (s.retry.throttled || s.retry.cachedReads) && !s.retry.noStreamingLists:
		return s.streamingList(ctx)
	case s.retry.cachedReads && s.config.MustWatch:
		return fatalError{errCachedReads}
	default:
		return s.relist(ctx)
	}
}

// recoverFrom does what the retry state decides about a failed step. It returns an error only if
// the stream must end.
func (s *Stream) recoverFrom(ctx context.Context, err error) error {
	next := s.retry.decide(err)
	if next.fail != nil {
		return next.fail
	}
	if next.relist {
		s.position.invalidate(err)
	}
	if next.report {
		s.emit(Change{Type: Retrying, Err: err})
	}
	if next.pause == 0 {
		return nil
	}
	if s.polling {
		next.pause = max(next.pause, s.config.PollInterval)
	}
	sleep(ctx, next.pause)
	return nil
}

// emit hands a change to the consumer. If the consumer has had enough, emit cancels the context,
// which unwinds whatever step is running, and drops all further changes.
func (s *Stream) emit(change Change) {
	if !s.stopped && !s.yield(change) {
		s.stopped = true
		s.cancel()
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
