package stream

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

// store holds the selected objects as the consumer last saw them. Every write to it emits the
// matching change, so the two cannot drift apart.
type store struct {
	objects map[types.NamespacedName]object.Object
	emit    func(Change)
	// writtenBy is the Time of the changes that it emits.
	writtenBy time.Time
}

func newStore(emit func(Change)) *store {
	return &store{objects: map[types.NamespacedName]object.Object{}, emit: emit}
}

// get returns the stored object, or nil.
func (s *store) get(key types.NamespacedName) object.Object { return s.objects[key] }

func (s *store) empty() bool { return len(s.objects) == 0 }

// put stores obj under key. The caller passes old, the result of get, which it already has.
func (s *store) put(key types.NamespacedName, old, obj object.Object, partial bool) {
	s.objects[key] = obj
	switch {
	case old == nil:
		s.emit(Change{Type: Added, Obj: obj, Partial: partial, Time: s.writtenBy})
	case isRecreated(old, obj):
		s.emit(Change{Type: Deleted, Obj: old, ReplacedBy: obj.GetUID(), Partial: true, Time: s.writtenBy})
		s.emit(Change{Type: Added, Obj: obj, Partial: partial, Time: s.writtenBy})
	default:
		s.emit(Change{Type: Modified, Obj: obj, Old: old, Partial: partial, Time: s.writtenBy})
	}
}

// remove drops an object, and reports last as its final state.
func (s *store) remove(last object.Object, partial bool) {
	delete(s.objects, object.Key(last))
	s.emit(Change{Type: Deleted, Obj: last, Partial: partial, Time: s.writtenBy})
}

// replace makes the store equal to a snapshot. It emits the deletions, then what is new or
// changed, and then Listed.
func (s *store) replace(snap snapshot) {
	gone, changed := s.diff(snap.objects)
	for _, key := range gone {
		s.remove(s.get(key), true)
	}
	for _, c := range changed {
		s.put(c.key, s.get(c.key), c.obj, true)
	}
	s.emit(Change{Type: Listed, ListKind: snap.listKind, Err: snap.unserved})
}

// keyed is an object with its key, which is slow to read from an unstructured one.
type keyed struct {
	key types.NamespacedName
	obj object.Object
}

// diff returns the stored keys that a list lacks, and the listed objects that are new or changed.
// Both are sorted by key.
func (s *store) diff(listed []object.Object) (gone []types.NamespacedName, changed []keyed) {
	for _, obj := range listed {
		if key := object.Key(obj); !sameVersion(s.get(key), obj) {
			changed = append(changed, keyed{key, obj})
		}
	}
	slices.SortFunc(changed, func(a, b keyed) int { return object.CompareKeys(a.key, b.key) })
	if s.empty() {
		return nil, changed
	}

	present := make(map[types.NamespacedName]bool, len(listed))
	for _, obj := range listed {
		present[object.Key(obj)] = true
	}
	for key := range s.objects {
		if !present[key] {
			gone = append(gone, key)
		}
	}
	slices.SortFunc(gone, object.CompareKeys)
	return gone, changed
}

// hasOnly reports whether this very version of obj is stored, and nothing else is.
func (s *store) hasOnly(obj object.Object) bool {
	return len(s.objects) == 1 && sameVersion(s.get(object.Key(obj)), obj)
}

// isRecreated reports whether obj is another object under old's name. A missing UID proves
// nothing: an update through a fake client may drop one that the test had set.
func isRecreated(old, obj object.Object) bool {
	return old.GetUID() != obj.GetUID() && old.GetUID() != "" && obj.GetUID() != ""
}

// sameVersion reports whether a and b are the same state of the same object, or both nil. It
// compares resourceVersions only for equality, since not every server orders them. Fake clients
// do not keep them unique, so their objects are compared by content as well.
func sameVersion(a, b object.Object) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	if a.GetUID() != b.GetUID() || a.GetResourceVersion() != b.GetResourceVersion() {
		return false
	}
	return isFromServer(a) || equality.Semantic.DeepEqual(a, b)
}
