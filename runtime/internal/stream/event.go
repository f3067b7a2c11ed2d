package stream

import (
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

// These event types of the stream's own let a buffer carry what a watch.Event otherwise cannot.
const (
	// eventClosed stands for the closing of the watch's channel.
	eventClosed watch.EventType = "CLOSED"
	// eventTombstone stands for an informer's DeletedFinalStateUnknown.
	eventTombstone watch.EventType = "TOMBSTONE"
	// eventStopped says that an informer has stopped for good.
	eventStopped watch.EventType = "STOPPED"
)

// eventOrClosed turns the result of receiving from a watch into an event.
func eventOrClosed(event watch.Event, open bool) watch.Event {
	if !open {
		event.Type = eventClosed
	}
	return event
}

func (s *Stream) applyAll(from *eventSource, events []watch.Event) error {
	for _, event := range events {
		if err := s.apply(from, event); err != nil {
			return err
		}
	}
	return nil
}

// apply takes one event to the store, the position and the catch-up. An error ends the watch.
func (s *Stream) apply(from *eventSource, event watch.Event) error {
	var resourceVersion string
	switch event.Type {
	case eventClosed:
		return errWatchClosed
	case eventStopped:
		return fatalError{errCacheStopped}
	case watch.Error:
		return apierrors.FromObject(event.Object)
	case watch.Bookmark:
		bookmark, err := meta.Accessor(event.Object)
		if err != nil {
			return nil // A bookmark is only a hint.
		}
		resourceVersion = bookmark.GetResourceVersion()
	default:
		obj, err := s.reader.convert(event.Object)
		if err != nil {
			return err
		}
		resourceVersion = obj.GetResourceVersion()
		duplicate := s.position.isDuplicate(object.Key(obj), resourceVersion)
		if !duplicate || !from.replay {
			s.overtaken = from.replay || resourceVersion != s.position.delivered && duplicate
		}
		if duplicate {
			return nil
		}
		// An event from after the read ends the catch-up, and must not count against what was asked before.
		if b := s.catchUp.barrier; b != nil && len(b.pending) == 0 && isBefore(b.resourceVersion, resourceVersion) {
			b.complete = true
			s.advanceCatchUp(from)
		}
		if err := s.applyObject(from, event.Type, obj); err != nil {
			return err
		}
	}
	s.position.advance(resourceVersion)
	if s.catchUp.barrier != nil && !from.replay {
		s.advanceCatchUp(from)
	}
	return nil
}

// applyObject updates the store for an event that carries an object. The event's type is not
// passed on as it is: fake clients and informers ignore selectors, so what a change means for the
// selection follows from the filter and from what the store holds.
func (s *Stream) applyObject(from *eventSource, eventType watch.EventType, obj object.Object) error {
	key := object.Key(obj)
	old := s.store.get(key)
	deleted := eventType == watch.Deleted || eventType == eventTombstone
	var selected bool
	if !deleted {
		var err error
		selected, err = s.config.Filter.matches(obj, from.buffer == nil && isFromServer(obj))
		if err != nil {
			return err
		}
	}

	// An informer does not announce its relists. A tombstone, or an update that changes the UID,
	// is the only sign that it has missed events.
	missedDeletion := old != nil && (eventType == eventTombstone || from.informer && old.GetUID() != obj.GetUID())
	if missedDeletion {
		s.emit(Change{Type: Gap, Time: from.heard.of(key), Err: fmt.Errorf("the informer missed the deletion of %s", key)})
	}
	// An informer hands out the objects in its cache, and a fake client replays those in its tracker.
	if from.informer && (selected || old != nil) || from.fake && eventType == watch.Added {
		obj = object.Clone(obj)
	}

	barrier := s.catchUp.barrier
	if barrier != nil && (barrier.pending.Has(key) || barrier.hasOnlyVersion()) {
		s.store.writtenBy = barrier.ended
	}
	switch {
	case selected && eventType == watch.Added && sameVersion(old, obj):
		// A replay or a resync of what is already stored.
	case selected:
		s.store.put(key, old, obj, from.partial)
	case old == nil:
		// The object was not selected before, and is not now.
	case deleted && !missedDeletion:
		s.store.remove(obj, from.partial)
	default:
		// Report the last state that was selected, as a server does when an object leaves a selector.
		s.store.remove(old, from.partial)
	}
	if from.informer {
		from.heard.note(key, old, s.store.get(key))
	}
	if barrier != nil {
		s.store.writtenBy = time.Time{}
		barrier.observe(key, s.store.get(key), obj.GetResourceVersion())
	}
	return nil
}
