package account

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/causes"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
)

func eventIn(obj object) *corev1.Event {
	event, _ := causes.ReadEvent(obj) // What it did read will do.
	return event
}

func occurrences(event *corev1.Event) int {
	if event.Series != nil {
		return int(event.Series.Count)
	}
	return max(int(event.Count), 1)
}

// eventHeading says "Warning FailedCreate on Database orders".
func (a *Account) eventHeading(event *corev1.Event) string {
	about := event.InvolvedObject
	if about.Namespace == a.home {
		about.Namespace = ""
	}
	return text.Join(" ", event.Type, event.Reason, "on", about.Kind, text.Join("/", about.Namespace, about.Name))
}

// events returns a change for each Event that was recorded in the test, whether it was seen written or only read.
func (a *Account) events(surveyed []*call) []change {
	var changes []change
	index := map[types.UID]int{}
	all := slices.Concat(filter(a.calls, (*call).stored), filter(a.calls, func(c *call) bool { return !c.Verb.Writes() }), surveyed)
	decoded := map[object]bool{}
	for _, c := range all {
		if !c.IsEvent() || c.Verb == traffic.Delete {
			continue
		}
		for _, obj := range c.objects {
			if decoded[obj] {
				continue
			}
			decoded[obj] = true
			event := eventIn(obj)
			if i, known := index[event.UID]; known {
				changes[i].count = max(changes[i].count, occurrences(event))
				continue
			}
			change := change{
				at: c.Start, actor: c.Actor, action: recordsEvent, write: c,
				heading: a.eventHeading(event), details: []string{event.Message}, count: occurrences(event),
			}
			if !c.stored() {
				if !a.concernsTest(event) {
					continue
				}
				change.write = nil
				change.actor = cmp.Or(event.Source.Component, event.ReportingController, stranger)
				change.at = estimate(cmp.Or(event.EventTime.Time, event.FirstTimestamp.Time, event.CreationTimestamp.Time), a.firstSeen(event.InvolvedObject.UID), a.traffic.At)
				change.estimated = true
			}
			index[event.UID] = len(changes)
			changes = append(changes, change)
		}
	}
	return changes
}

func (a *Account) concernsTest(event *corev1.Event) bool {
	if !a.isDuringTest(causes.LastSeen(event)) {
		return false
	}
	return a.byUID[event.InvolvedObject.UID] != nil || slices.ContainsFunc(a.lives, func(l *life) bool {
		return l.target.Name == event.InvolvedObject.Name && l.target.Namespace == event.InvolvedObject.Namespace && event.InvolvedObject.UID == ""
	})
}

// firstSeen returns when an object was created, or the test's start.
func (a *Account) firstSeen(uid types.UID) time.Time {
	if born, ok := a.born[uid]; ok {
		return born
	}
	return a.test.Start
}
