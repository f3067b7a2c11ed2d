package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

const (
	onlyWarnings = "type=" + corev1.EventTypeWarning
	// firstWarnings is how many are read before it is known whose are needed. Most namespaces have fewer.
	firstWarnings = 250
	// maxOwnEvents is how many objects get a List of their own, for each of which the server goes through all Events.
	maxOwnEvents    = 4
	maxEventsListed = 2000
)

func (s *search) startWarnings(subject Subject) func() *listing {
	q := query{namespace: subject.Namespace, fields: onlyWarnings, limit: firstWarnings}
	if subject.Namespace == "" && slices.Contains(ownsNothing, subject.Kind) {
		q.fields += "," + fields.OneTermEqualSelector("involvedObject.kind", subject.Kind).String()
	}
	return s.start(eventKind, q)
}

func (s *search) addWarnings(n *node) {
	warnings := s.startWarnings(Subject{Namespace: s.namespace})()
	n.events = recent(warnings.eventsAbout(n), n.reason, false)
	s.noteUnread(n, warnings)
}

func (s *search) noteUnread(n *node, warnings *listing) {
	if !warnings.isWhole && len(warnings.objects) > 0 {
		s.unread[n] = true
	}
}

// addOwnEvents asks for the Warnings of each of the likeliest causes, where the namespace has too many to read.
func (s *search) addOwnEvents(roots []*node) {
	var nodes []*node
	var visit func([]*node)
	visit = func(siblings []*node) {
		for _, n := range siblings {
			if visit(n.children); s.unread[n] {
				nodes = append(nodes, n)
			}
		}
	}
	if visit(roots); len(nodes) > maxOwnEvents {
		s.Note("the Events of some objects", errTooMany)
		nodes = nodes[:maxOwnEvents]
	}
	waits := make([]func() *listing, len(nodes))
	for i, n := range nodes {
		about := fields.OneTermEqualSelector("involvedObject.name", n.name)
		waits[i] = s.start(eventKind, query{namespace: n.namespace, fields: onlyWarnings + "," + about.String(), limit: maxEventsListed})
	}
	for i, n := range nodes {
		if about := waits[i]().eventsAbout(n); len(about) > 0 {
			n.events = recent(about, n.reason, false)
		}
	}
}

func (l *listing) eventsAbout(n *node) []item {
	var about []item
	for _, uid := range UIDsInEvents(n.kind, n.namespace, n.name, n.uid) {
		about = append(about, l.ownedBy(uid)...)
	}
	return about
}

// recent returns the latest Event of each of the last few topics, but none that adds nothing to said.
func recent(items []item, said string, normalToo bool) []*corev1.Event {
	var all, shown []*corev1.Event
	for _, i := range items {
		if event := i.Object.(*corev1.Event); normalToo || event.Type == corev1.EventTypeWarning {
			all = append(all, event)
		}
	}
	// Times are in whole seconds. Of the kubelet's three Events for a failed pull, the longest has the cause.
	slices.SortStableFunc(all, func(a, b *corev1.Event) int {
		return cmp.Or(LastSeen(b).Compare(LastSeen(a)), cmp.Compare(len(b.Message), len(a.Message)))
	})
	topics := map[string]bool{}
	for _, event := range all {
		switch topic := topicOf(event); {
		case topics[topic]:
		case event.Message == "Error: ImagePullBackOff", event.Message == "Error: ErrImagePull":
		case event.Reason == "BackOff" && strings.Contains(said, "BackOff"), strings.Contains(said, "("+event.Reason+": "), strings.Contains(said, event.Message):
			topics[topic] = true
		case len(shown) < maxEvents:
			topics[topic] = true
			shown = append(shown, event)
		}
	}
	return shown
}

// topicOf tells apart the containers and the probes, which all share a reason.
func topicOf(event *corev1.Event) string {
	topic := event.Reason + " " + event.InvolvedObject.FieldPath
	if probe, _, ok := strings.Cut(event.Message, " probe "); ok && event.Reason == "Unhealthy" {
		topic += " " + probe
	}
	return topic
}

func describeEvent(event *corev1.Event) string {
	return DescribeEvent(text.Join(" ", event.Type, event.Reason), event)
}

// DescribeEvent follows a heading with an Event's age, count and message.
func DescribeEvent(heading string, event *corev1.Event) string {
	var age, repeats string
	if seen := LastSeen(event); !seen.IsZero() {
		age = max(time.Since(seen), 0).Round(time.Second).String() + " ago"
	}
	count := event.Count
	if event.Series != nil {
		count = event.Series.Count
	}
	if count > 1 {
		repeats = fmt.Sprintf("%d times", count)
	}
	return text.Join(", ", heading, age, repeats) + ": " + event.Message
}
