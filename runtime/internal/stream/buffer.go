package stream

import (
	"sync"

	"k8s.io/apimachinery/pkg/watch"
)

// Event types that no watch sends.
const (
	closedEvent    watch.EventType = "CLOSED"
	missedDeletion watch.EventType = "MISSED_DELETION"
)

func orClosed(event watch.Event, open bool) watch.Event {
	if !open {
		event.Type = closedEvent
	}
	return event
}

// buffer is an unbounded queue of events, for producers that must not be kept waiting.
type buffer struct {
	ready chan struct{}
	// flushes is served by the goroutine that drains a watch, if there is one.
	flushes chan chan struct{}

	mu     sync.Mutex
	events []watch.Event
}

func newBuffer() *buffer {
	return &buffer{ready: make(chan struct{}, 1), flushes: make(chan chan struct{})}
}

func (b *buffer) push(event watch.Event) {
	b.mu.Lock()
	b.events = append(b.events, event)
	b.mu.Unlock()
	signal(b.ready)
}

func (b *buffer) take() []watch.Event {
	b.mu.Lock()
	defer b.mu.Unlock()
	events := b.events
	b.events = nil
	return events
}

// drain keeps moving events into the buffer until stop is called.
func (b *buffer) drain(events <-chan watch.Event) (stop func()) {
	receive := func(event watch.Event, open bool) {
		if !open {
			events = nil
		}
		b.push(orClosed(event, open))
	}
	receiveQueued := func() {
		// Enough for a fake's whole channel, yet finite under a writer that never rests.
		for range cap(events) + 1 {
			select {
			case event, open := <-events:
				receive(event, open)
			default:
				return
			}
		}
	}
	quit := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-quit:
				return
			case event, open := <-events:
				receive(event, open)
				receiveQueued()
			case flushed := <-b.flushes:
				receiveQueued()
				close(flushed)
			}
		}
	})
	return func() { close(quit); running.Wait() }
}

// flush takes all events that had been sent on the drained channel when it was called.
func (b *buffer) flush() []watch.Event {
	flushed := make(chan struct{})
	b.flushes <- flushed
	<-flushed
	return b.take()
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
