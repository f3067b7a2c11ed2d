package account

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
)

// timeToReact is how long an actor has before its silence means anything.
const timeToReact = 200 * time.Millisecond

// describeSilence names the actors that did not react to the test's last writes.
func (a *Account) describeSilence() []string {
	writes := filter(a.changes, func(c change) bool { return c.isTests() && c.action != recordsEvent && c.action != changesNothing })
	names := filter(slices.Sorted(maps.Keys(a.traffic.Actors)), func(name string) bool { return name != traffic.Test })
	if len(writes) == 0 || a.traffic.At.Sub(last(writes).at) < timeToReact {
		return nil
	}
	if len(names) == 0 {
		return a.describeSilenceElsewhere(writes)
	}
	// Those with a cache are controllers. The rest may be a test's helpers, from which nothing is expected.
	slices.SortStableFunc(names, func(x, y string) int {
		return min(len(a.traffic.Actors[y].Cached), 1) - min(len(a.traffic.Actors[x].Cached), 1)
	})
	var lines []string
	for _, name := range names {
		if line := a.describeSilenceOf(name, writes); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func (a *Account) describeSilenceOf(name string, writes []change) string {
	ineffective := map[*call]bool{}
	for _, c := range a.changes {
		if c.action == changesNothing || c.action == recordsEvent {
			ineffective[c.write] = true
		}
	}
	var lastEffect time.Time
	var since []*call
	for _, c := range a.calls {
		switch {
		case c.Actor != name && !c.Shared || !c.Verb.Writes() || c.IsLease():
		case c.Start.After(last(writes).at) && (ineffective[c] || c.IsEvent()):
			since = append(since, c)
		default:
			lastEffect = c.Start
		}
	}
	unanswered := filter(writes, func(c change) bool { return c.at.After(lastEffect) })
	if len(unanswered) == 0 {
		return ""
	}
	verb := "wrote nothing"
	switch {
	case len(since) > 0:
		verb = "changed nothing"
	case slices.ContainsFunc(a.outside, func(e *traffic.Exchange) bool {
		return (e.Actor == name || e.Shared) && e.Verb.Writes() && !e.IsLease() && e.Start.After(unanswered[0].at)
	}):
		verb = "wrote only outside this test's namespaces"
	}
	line := name + " " + verb + " " + a.describeAfter(unanswered)
	actor := a.traffic.Actors[name]
	target := last(unanswered).target
	switch {
	case !actor.Active:
		return line + "; it has never made a request"
	case len(actor.Cached) > 0 && !actor.Cached.Has(target.GroupResource()) && !target.Is("namespaces"):
		return line + "; it does not watch the kind " + a.kindOf(target.GroupVersionResource)
	default:
		return line
	}
}

// describeSilenceElsewhere is for an operator in another process, of which only the effects are seen.
func (a *Account) describeSilenceElsewhere(writes []change) []string {
	if a.unread != "" || a.deletedSince != nil {
		return nil
	}
	unanswered := filter(writes, func(write change) bool {
		return !slices.ContainsFunc(a.changes, func(c change) bool { return c.write == nil && c.mayFollow(write) })
	})
	if len(unanswered) == 0 {
		return nil
	}
	return []string{"no change by anyone else was seen " + a.describeAfter(unanswered)}
}

// mayFollow is for a change that was only seen, and so has no exact time.
func (c change) mayFollow(write change) bool {
	switch {
	case c.revision != 0 && write.revision != 0:
		return c.revision > write.revision
	case c.estimated:
		return c.at.Add(time.Second).After(write.at)
	default:
		return c.at.After(write.at)
	}
}

func (a *Account) describeAfter(writes []change) string {
	final := last(writes)
	which := "write"
	if len(writes) > 1 {
		which = fmt.Sprint(len(writes), " writes")
	}
	return fmt.Sprintf("in the %s after the test's last %s (%s)",
		describeDuration(a.traffic.At.Sub(final.at)), which, text.Line(a.describeChange(line{change: final}, 80), 160))
}
