package waiter

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// objectHistory follows one named object, and keeps its recent transitions for an error.
type objectHistory struct {
	tracker *tracker
	// last is the last version seen, and exists says whether it is still there.
	last    judgedObject
	exists  bool
	history []notedTransition
	// dropped counts the transitions that history no longer holds.
	dropped int
	// seenToChange holds the types of the conditions that changed last, the latest last.
	seenToChange []string
}

// notedTransition is put into words only for an error, since most waits pass.
type notedTransition struct {
	after time.Duration
	// changes is nil if neither the generation, the phase nor a condition changed.
	changes []string
	// old and obj are set if the other changes may matter.
	old, obj Object
}

func (h *objectHistory) record(change stream.Change, j verdict.Judgement) error {
	if change.Type == stream.Added && h.exists {
		return fmt.Errorf("that name is in both namespace %s and %s; give the client a namespace",
			h.last.obj.GetNamespace(), change.Obj.GetNamespace())
	}
	h.add(eventOf(change, h.tracker.changed), j)
	return nil
}

func (h *objectHistory) add(event Event[Object], j verdict.Judgement) {
	if event.Action == Deleted && !h.tracker.call.options.TolerateDelete {
		j.Unmet = h.last.Unmet // The deleted object was not judged.
	}
	h.last = judgedObject{event.Obj, j}
	h.exists = event.Action != Deleted
	before, after := h.tracker.call.views(event)
	noted := notedTransition{after: event.Time.Sub(h.tracker.started), changes: transition(event, before, after)}
	if event.Action != Deleted && event.Old != nil {
		h.noteConditions(before, after)
		// Where a body judges, the conditions hold on every version.
		if !j.Holds() || len(h.tracker.call.checks) == 0 {
			noted.old = event.Old
			noted.obj = event.Obj
		}
	}
	if noted.changes == nil && noted.obj == nil {
		return
	}
	h.history = append(h.history, noted)
	if len(h.history) > maxTransitions {
		// A counter that ticks must not crowd out the conditions.
		drop := max(slices.IndexFunc(h.history[:maxTransitions], func(t notedTransition) bool { return t.changes == nil }), 0)
		h.history = slices.Delete(h.history, drop, drop+1)
		h.dropped++
	}
}

func (h *objectHistory) noteConditions(before, after status.View) {
	for _, c := range after.Conditions {
		if before.Lacks(c) {
			h.seenToChange = slices.DeleteFunc(h.seenToChange, func(conditionType string) bool { return conditionType == c.Type })
			h.seenToChange = append(h.seenToChange, c.Type)
			h.seenToChange = h.seenToChange[max(len(h.seenToChange)-maxConditions, 0):]
		}
	}
}

func (h *objectHistory) explain(e *Error) {
	if e.isShort = !h.exists && e.Listed; h.last.obj == nil {
		return
	}
	report := e.keepDetails(h.tracker.call.report(e.GVK.Kind, h.last, h.seenToChange...))
	e.Object = &report
	for _, noted := range h.history {
		changes := noted.changes
		if noted.obj != nil {
			changes = slices.Concat(changes, status.ChangedFields(noted.old, noted.obj), status.ChangedElsewhere(noted.old, noted.obj))
			if len(changes) == 0 && !reflect.DeepEqual(h.tracker.call.status(noted.old).Conditions, h.tracker.call.status(noted.obj).Conditions) {
				changes = []string{"conditions rewritten"}
			}
		}
		if len(changes) > 0 {
			e.History = append(e.History, Transition{After: noted.after, Change: describeChanges(changes)})
		}
	}
	e.omittedTransitions = h.dropped
}

// views reads the status on both sides of an event. A side that has no object gives the zero View.
func (c *call) views(event Event[Object]) (before, after status.View) {
	if event.Action == Deleted {
		return before, after
	}
	if event.Old != nil {
		before = c.status(event.Old)
	}
	return before, c.status(event.Obj)
}

// transition says what an event did to the parts of an object that most kinds have in common.
func transition(event Event[Object], before, after status.View) []string {
	if event.Action == Deleted {
		return []string{"deleted"}
	}
	changes := status.Difference(before, after)
	if event.Old == nil && changes == nil {
		return []string{"exists"}
	}
	return changes
}

func describeChanges(changes []string) string {
	return text.Line(text.List(changes, ", ", maxName-20, 0), maxName)
}

// follow records a change and ends the wait if the object that it is tied to has gone.
func (h *objectHistory) follow(change stream.Change, j verdict.Judgement) error {
	uid := h.tracker.call.options.UID
	switch {
	case change.Obj == nil:
		if change.Type == stream.Listed && uid != "" && !h.exists {
			return errorLike(ErrDeleted, "the object with UID %s does not exist", uid)
		}
		return nil
	case uid != "" && change.Obj.GetUID() != uid:
		h.add(eventOf(change, h.tracker.changed), verdict.Judgement{})
		return replacement(uid, change.Obj)
	}
	return h.record(change, j)
}

func replacement(pinned types.UID, successor Object) error {
	return errorLike(ErrDeleted, "the object with UID %s was replaced by one with UID %s", pinned, successor.GetUID())
}

func deletion(change stream.Change) error {
	if change.ReplacedBy != "" {
		return errorLike(ErrDeleted, "the object was replaced by one with UID %s", change.ReplacedBy)
	}
	return errorLike(ErrDeleted, "the object was deleted or replaced")
}
