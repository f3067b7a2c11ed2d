package stream

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

const (
	// pendingEventTimeout is how long a watch may be quiet while events are known to be pending,
	// before a replay is opened beside it.
	pendingEventTimeout = time.Second
	// quietPeriod stands in for a replay where there can be none, as with an informer. Its events
	// are already in this process, so they are not long in coming. It is also how long a watch may be
	// quiet before a barrier that has only a resourceVersion gives way to a list.
	quietPeriod = 50 * time.Millisecond
)

// barrier is a consistent read that the watch has yet to reach.
//
// It would be simplest to wait for the list's resourceVersion. But that counts the writes to every
// resource, so the watch may get no event at or after it, and a bookmark takes seconds if it comes
// at all. The barrier compares objects instead. No event is delivered during the read, so each
// difference between the read and the store is an event that the watch has still to deliver.
//
// When none is pending, the store is up to date. The history may still lack an object that came
// and went, which no list can show. If the caller needs that too, one of these must rule it out:
//
//   - The read shows every name that the filter can select.
//   - An event or a bookmark has reached the list's resourceVersion.
//   - A replay has run to its end (replay.go).
type barrier struct {
	began checkpoint
	// ended is when the read returned. Every pending event was written before then.
	ended           time.Time
	resourceVersion string
	listed          map[types.NamespacedName]object.Object
	// pending holds the objects for which an event is known to be on its way.
	pending sets.Set[types.NamespacedName]
	// complete says that no other event can be on its way.
	complete bool
	// settled says that the timer has been set to establish that.
	settled bool
	// lateReplay is the timeout of a replay that was idle but ended late, or zero.
	lateReplay time.Duration
	// timer fires when the watch alone has not passed the barrier in time.
	timer *time.Timer
}

// newBarrier compares a read with the store. size is the most objects that can be selected, or zero.
func newBarrier(list snapshot, delivered *store, size int) *barrier {
	gone, changed := delivered.diff(list.objects)
	b := &barrier{
		began:           list.began,
		ended:           time.Now(),
		resourceVersion: list.resourceVersion,
		listed:          make(map[types.NamespacedName]object.Object, len(list.objects)),
		pending:         sets.New(gone...),
		complete:        size > 0 && len(list.objects) == size,
	}
	for _, obj := range list.objects {
		b.listed[object.Key(obj)] = obj
	}
	for _, c := range changed {
		b.pending.Insert(c.key)
	}
	b.timer = time.NewTimer(pendingEventTimeout)
	return b
}

// newVersionBarrier is for a read that shows only the resourceVersion. Any object may then have an event
// pending, so the watch must reach that version, whatever depth was asked for. A replay cannot stand in:
// it would take a server that is slow to send an update for one that has none.
func newVersionBarrier(list snapshot) *barrier {
	list.began.depth = History
	return &barrier{began: list.began, ended: time.Now(), resourceVersion: list.resourceVersion, timer: time.NewTimer(quietPeriod)}
}

func (b *barrier) hasOnlyVersion() bool { return b.listed == nil }

// observe notes an event with the given resourceVersion, after which the store holds stored, or
// nil, under key.
func (b *barrier) observe(key types.NamespacedName, stored object.Object, resourceVersion string) {
	switch {
	case b.hasOnlyVersion():
		b.timer.Reset(quietPeriod) // This ends, since each event brings the watch nearer to the version.
	case !sameVersion(b.listed[key], stored):
		// If the list is newer than this event and disagrees with it, another event must follow,
		// such as the deletion of an object that the list never showed.
		if isBefore(resourceVersion, b.resourceVersion) {
			b.pending.Insert(key)
		}
	case b.pending.Has(key):
		b.pending.Delete(key)
	}
	// Other events leave the timer running, or a steady flow of them would postpone it for ever.
	if len(b.pending) > 0 {
		b.settled = false
		b.timer.Reset(pendingEventTimeout)
	}
}

// advance notes that the watch is at resourceVersion.
func (b *barrier) advance(resourceVersion string) {
	order, err := resourceversion.CompareResourceVersion(resourceVersion, b.resourceVersion)
	b.complete = b.complete || err == nil && order >= 0
}

// passed reports whether the watch has delivered all that the caller asked for.
func (b *barrier) passed() bool {
	return len(b.pending) == 0 && (b.complete || b.began.depth == State)
}

// isBefore reports whether a is known to be an earlier resourceVersion than b.
func isBefore(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}

// isOrdered reports whether a resourceVersion can be compared with others. An aggregated API's may be opaque.
func isOrdered(resourceVersion string) bool {
	_, err := resourceversion.CompareResourceVersion(resourceVersion, resourceVersion)
	return err == nil
}
