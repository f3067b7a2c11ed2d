package stream

import (
	"context"
	"sync"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

// runAhead is for a consumer that may be slow, and that also looks at the present. The stream goes on
// reading while yield runs, so it knows which changes are Behind. It adds a Tick for each PollInterval without
// a version or a list. yield still runs on the caller's goroutine.
func (s *Stream) runAhead(parent context.Context, yield func(Change) bool) error {
	ctx, cancel := context.WithCancel(parent)
	q := &backlog{ready: make(chan struct{}, 1)}
	firstListHandled := make(chan struct{})
	pauseOnce := sync.OnceFunc(func() {
		// Most waits end on their first read, and need no watch.
		select {
		case <-firstListHandled:
		case <-ctx.Done():
		case <-time.After(s.config.PollInterval):
		}
	})
	ended := make(chan struct{})
	result := source.Start(context.WithoutCancel(ctx), func() (struct{}, error) {
		defer close(ended)
		return struct{}{}, s.run(ctx, func(change Change) bool {
			if change.Type == CaughtUp && change.Ticket >= s.lateUntil.Load() {
				s.lateUntil.Store(0)
			}
			change.Behind = s.lateUntil.Load() != 0
			if q.push(change); change.Type == Listed {
				pauseOnce()
			}
			return ctx.Err() == nil
		})
	})
	defer func() {
		cancel()
		<-ended
	}()

	resume := sync.OnceFunc(func() { close(firstListHandled) })
	nextTick := time.Now().Add(s.config.PollInterval)
	for {
		change, ok := q.pop(s.config.PollInterval)
		if !ok {
			select {
			case <-q.ready:
				continue
			case <-ended:
				if q.isEmpty() {
					_, err := result()
					return err
				}
				continue
			case <-time.After(time.Until(nextTick)):
				change = Change{Type: Tick, Behind: !s.isWatching.Load() || s.lateUntil.Load() != 0}
			}
		}
		if !yield(change) {
			return nil
		}
		if change.Type == Listed {
			resume()
		}
		if change.Obj != nil || change.Type == Listed || change.Type == Tick {
			nextTick = time.Now().Add(s.config.PollInterval)
		}
	}
}

// noteLateWatch makes what a late watch replays count as Behind, until the stream has caught up. A period needs
// every version instead, and ends with a catch-up of its own.
func (s *Stream) noteLateWatch() {
	if s.config.RunAhead && !s.config.KeepHistory && time.Since(s.position.confirmed) > s.config.PollInterval {
		s.lateUntil.Store(s.catchUp.request(State))
	}
}

// backlog holds the changes that the consumer has yet to take.
type backlog struct {
	ready chan struct{}

	mu      sync.Mutex
	changes []arrival
	// versions counts those that carry an object.
	versions int
}

type arrival struct {
	Change
	at time.Time
}

func (q *backlog) push(change Change) {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	if change.Obj != nil {
		q.versions++
		if change.Time.IsZero() {
			change.Time = now
		}
	}
	// Polls that find nothing new must not pile up behind a slow consumer.
	if n := len(q.changes); n > 0 && change.Type == Listed && q.changes[n-1].Type == Listed {
		q.changes = q.changes[:n-1]
	}
	q.changes = append(q.changes, arrival{change, now})
	signal(q.ready)
}

func (q *backlog) pop(maxAge time.Duration) (Change, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.changes) == 0 {
		return Change{}, false
	}
	next := q.changes[0]
	q.changes[0] = arrival{}
	q.changes = q.changes[1:]
	if next.Obj != nil {
		q.versions--
	}
	next.Behind = next.Behind || q.versions > 0 && time.Since(next.at) > maxAge
	return next.Change, true
}

func (q *backlog) isEmpty() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.changes) == 0
}
