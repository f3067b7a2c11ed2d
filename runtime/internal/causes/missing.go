package causes

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// beforeWait is how much older than the wait a Warning may be, and still count as recent.
	beforeWait = 5 * time.Minute
	maxBeside  = 3
)

// warningsBeside returns the objects that have recent Warnings in the namespaces where something is missing.
// What is missing has no owner reference to follow, but its would-be owner may have said why.
func (s *search) warningsBeside(subjects []Subject) []*node {
	missing := slices.DeleteFunc(slices.Clone(subjects), func(subject Subject) bool { return !subject.IsMissing })
	var warnings []item
	searched := map[string]bool{}
	for _, subject := range missing {
		if !searched[subject.Namespace] {
			searched[subject.Namespace] = true
			warnings = append(warnings, s.recentWarnings(subject)...)
		}
	}
	// isRelated guesses from names: an owner's is often a part of its dependents'.
	isRelated := func(event *corev1.Event) bool {
		return slices.ContainsFunc(missing, func(m Subject) bool {
			return m.Name != "" && (strings.Contains(event.Message, m.Name) || strings.Contains(m.Name, event.InvolvedObject.Name))
		})
	}
	slices.SortStableFunc(warnings, func(x, y item) int {
		a, b := x.Object.(*corev1.Event), y.Object.(*corev1.Event)
		return cmp.Or(trueFirst(isRelated(a), isRelated(b)), trueFirst(a.InvolvedObject.Kind != podKind.Kind, b.InvolvedObject.Kind != podKind.Kind), LastSeen(b).Compare(LastSeen(a)))
	})
	var nodes []*node
	for len(warnings) > 0 && len(nodes) < maxBeside {
		about := warnings[0].Object.(*corev1.Event).InvolvedObject
		var its []item
		warnings = slices.DeleteFunc(warnings, func(i item) bool {
			other := i.Object.(*corev1.Event).InvolvedObject
			isIts := other.Kind == about.Kind && other.Namespace == about.Namespace && other.Name == about.Name
			if isIts {
				its = append(its, i)
			}
			return isIts
		})
		if events := recent(its, "", false); len(events) > 0 {
			nodes = append(nodes, &node{
				kind: cmp.Or(about.Kind, "object"), namespace: about.Namespace, name: about.Name, count: 1, reason: "has a recent Warning, which may be related", events: events,
			})
		}
	}
	if len(warnings) > 0 {
		others := map[string]bool{}
		for _, i := range warnings {
			about := i.Object.(*corev1.Event).InvolvedObject
			others[about.Kind+" "+about.Name] = true
		}
		nodes = append(nodes, &node{count: len(others)})
	}
	return nodes
}

func (s *search) recentWarnings(subject Subject) []item {
	first := s.startWarnings(Subject{Namespace: subject.Namespace})()
	warnings := first.all()
	if !first.isWhole && len(warnings) > 0 {
		// Most Warnings are about Pods, which own nothing.
		s.Note("most Warnings about Pods", errTooManyObjects)
		others := s.start(eventKind, query{namespace: subject.Namespace, fields: onlyWarnings + ",involvedObject.kind!=" + podKind.Kind, limit: maxEventsListed})()
		warnings = append(warnings, others.all()...)
	}
	return slices.DeleteFunc(warnings, func(i item) bool {
		event := i.Object.(*corev1.Event)
		seen := LastSeen(event)
		return event.Type != corev1.EventTypeWarning || s.seen[event.InvolvedObject.UID] || !seen.IsZero() && time.Since(seen) > subject.Waited+beforeWait
	})
}
