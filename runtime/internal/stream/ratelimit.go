package stream

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

const (
	// maxQueuedReads keeps another request from waiting more than 0.6 s at the default 5 QPS.
	maxQueuedReads = 2
	// maxTurn keeps a read that hangs from holding up those of other streams.
	maxTurn = time.Second
)

// Turns is shared by streams, so that only a few of their reads queue in a rate limiter at once.
type Turns struct {
	taken chan struct{}
	// needed is set once a rate limiter has refused a read of any of the streams.
	needed atomic.Bool
}

// NewTurns returns Turns that are all free.
func NewTurns() *Turns { return &Turns{taken: make(chan struct{}, maxQueuedReads)} }

// readInTurn makes a read. If that has to queue in a rate limiter, it first waits for its turn. The
// reads take as long in all, but the caller's own requests do not wait behind them.
func (s *Stream) readInTurn(ctx context.Context, read readFunc, timeout time.Duration) (snapshot, error) {
	turns := s.config.Turns
	if turns != nil && turns.needed.Load() && s.retry.noStreamingLists {
		select {
		case <-ctx.Done():
			return snapshot{}, ctx.Err()
		case turns.taken <- struct{}{}:
		}
		release := sync.OnceFunc(func() { <-turns.taken })
		defer release()
		defer time.AfterFunc(maxTurn, release).Stop()
	}
	snap, err := read(ctx, timeout)
	// A limiter refuses at once. A deadline that has passed shows only that something was slow.
	if turns != nil && source.IsThrottled(err) && !errors.Is(err, context.DeadlineExceeded) {
		turns.needed.Store(true)
	}
	return snap, err
}

// canAvoidRateLimiter reports whether a read is to be tried with the deadline Config.QuickRead.
//
// Get and List queue in the client's rate limiter, and Watch does not. A thousand waits that each
// queued a read would take minutes at the default 5 QPS, and starve the caller's own requests. A rate
// limiter that cannot meet a deadline fails at once and keeps its token. The stream then makes a
// streaming list, which is a Watch. It does the same if the server was merely slow.
//
// Where the server cannot stream lists, there is no consistent read that avoids the limiter.
func (s *Stream) canAvoidRateLimiter() bool {
	return s.config.QuickRead > 0 && !s.retry.noStreamingLists && !s.retry.recent.toldToRetry
}

// readTimeout is the deadline for a read that starts or restarts the stream.
func (s *Stream) readTimeout() time.Duration {
	if s.canAvoidRateLimiter() {
		return min(s.config.QuickRead, s.config.StallTimeout)
	}
	return s.config.StallTimeout
}
