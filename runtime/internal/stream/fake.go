package stream

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

func isInMemory(w watch.Interface) bool {
	switch w.(type) {
	case *watch.RaceFreeFakeWatcher, *watch.FakeWatcher:
		return true
	default:
		return false
	}
}

// followUnversioned follows a watch that cannot start from a version, as is true of every fake.
// Writes between the last list and the start of the watch are lost, so it lists once more. The
// watch is drained all the while: a fake panics in the writer when 100 events are waiting.
func (s *Stream) followUnversioned(ctx context.Context, w watch.Interface) error {
	f := feed{buffer: newBuffer(), inMemory: isInMemory(w)}
	defer f.buffer.drain(w.ResultChan())()

	err := s.fillIn(ctx, f)
	if err == nil {
		err = s.follow(ctx, f)
	}
	s.lose(err)
	return err
}

// fillIn takes from a new list only those objects that the watch has said nothing about, so that
// no object goes back in time.
func (s *Stream) fillIn(ctx context.Context, f feed) error {
	snap, err := s.list(ctx, s.config.StallTimeout)
	if err != nil {
		return err
	}
	events := f.buffer.flush()
	watched := map[types.NamespacedName]bool{}
	for _, event := range events {
		if obj, ok := event.Object.(Object); ok {
			watched[KeyOf(obj)] = true
		}
	}
	snap.objects = slices.DeleteFunc(snap.objects, func(obj Object) bool {
		return watched[KeyOf(obj)] || !s.config.Filter.matches(obj, false)
	})
	for key := range watched {
		if obj := s.known[key]; obj != nil {
			snap.objects = append(snap.objects, obj)
		}
	}
	s.replace(snap)
	return s.applyAll(f, events)
}
