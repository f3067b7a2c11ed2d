package stream

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

// isFakeWatch recognises the watches of client-go's and controller-runtime's fake clients.
func isFakeWatch(w watch.Interface) bool {
	switch w.(type) {
	case *watch.RaceFreeFakeWatcher, *watch.FakeWatcher:
		return true
	default:
		return false
	}
}

// isFromServer reports whether obj has the UID and resourceVersion that every server sets. A fake
// client sets at most the resourceVersion, and tests often set only the UID.
func isFromServer(obj object.Object) bool {
	return obj.GetUID() != "" && obj.GetResourceVersion() != ""
}

// followWithoutResourceVersion follows a watch that cannot start from a resourceVersion, as no
// fake client's can. Such a watch misses the writes since the last list, so the stream lists again
// once it is open, and must relist when it ends. undelivered is that last list, if it has been held back.
//
// A goroutine drains the watch throughout: a fake panics in the writer when 100 events are waiting.
func (s *Stream) followWithoutResourceVersion(ctx context.Context, w watch.Interface, undelivered *snapshot) error {
	events := &eventSource{buffer: newBuffer(), fake: isFakeWatch(w)}
	stopDraining := events.buffer.drain(w.ResultChan())
	defer stopDraining()

	if undelivered != nil {
		s.syncTo(*undelivered)
	}
	err := s.listBehindWatch(ctx, events)
	if err == nil {
		err = s.follow(ctx, events)
	}
	s.position.invalidate(err)
	return err
}

// listBehindWatch lists while a watch is open, and delivers the list together with the events so
// far. It takes from the list only the objects that have had no event. For the others, it cannot
// tell whether the list or the event is newer, and no object may go back in time.
func (s *Stream) listBehindWatch(ctx context.Context, events *eventSource) error {
	snap, err := s.reader.list(ctx, s.config.StallTimeout)
	if err != nil {
		return err
	}
	queued := events.buffer.flush()

	// Some fakes open a watch by replaying objects as Added, in no particular order. Those events
	// are delivered as part of the list.
	replayed := 0
	for replayed < len(queued) && queued[replayed].Type == watch.Added {
		replayed++
	}
	replay := *events
	replay.partial = true
	if err := s.applyAll(&replay, queued[:replayed]); err != nil {
		return err
	}

	hasEvent := sets.New[types.NamespacedName]()
	for _, event := range queued {
		if obj, ok := event.Object.(object.Object); ok {
			hasEvent.Insert(object.Key(obj))
		}
	}
	merged := snapshot{listKind: snap.listKind}
	for key := range hasEvent {
		if obj := s.store.get(key); obj != nil {
			merged.objects = append(merged.objects, obj)
		}
	}
	for _, obj := range snap.objects {
		if hasEvent.Has(object.Key(obj)) {
			continue
		}
		if err := merged.add(obj, &s.config.Filter, false); err != nil {
			return err
		}
	}
	s.store.replace(merged)
	return s.applyAll(events, queued[replayed:])
}

// catchUpWithFake needs no list: the event of every finished write is already in the watch's channel.
func (s *Stream) catchUpWithFake(events *eventSource) error {
	began := s.catchUp.now()
	if err := s.applyAll(events, events.buffer.flush()); err != nil {
		return err
	}
	s.catchUp.answer(began)
	return nil
}
