package account

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

func (p *poll) turns() int {
	return len(filter(p.reads, func(c *call) bool { return !c.NextPage }))
}

// answer is one turn of a poll: a read, with the objects of all its pages.
type answer struct {
	*call
	objects []object
}

// answers leaves out a last read that the wait's own timeout cut short.
func (p *poll) answers() []answer {
	var answers []answer
	for _, c := range p.reads {
		if c.NextPage && len(answers) > 0 {
			turn := &answers[len(answers)-1]
			turn.objects = slices.Concat(turn.objects, c.objects)
			if c.wasSkipped() {
				turn.call = c
			}
		} else {
			answers = append(answers, answer{c, c.objects})
		}
	}
	answers = slices.DeleteFunc(answers, answer.wasSkipped)
	if len(answers) > 1 && last(answers).wasGivenUp() {
		answers = answers[:len(answers)-1]
	}
	if p.watch != nil && p.surveyed != nil {
		answers = append(answers, answer{p.surveyed, p.surveyed.objects})
	}
	return answers
}

// objects returns what the last good answer had.
func (p *poll) objects() []object {
	for _, turn := range slices.Backward(p.answers()) {
		if turn.isWhole() || turn.foundNothing() {
			return turn.objects
		}
	}
	return nil
}

func (a *Account) isPolled(c *call) bool {
	return slices.ContainsFunc(a.polls, func(p *poll) bool {
		return len(p.reads) > 0 && p.target == c.Target && c.isTests() && !c.Verb.Writes() && a.describeError(last(p.reads)) == a.describeError(c)
	})
}

func (a *Account) describePolls(linesEach int) []string {
	if len(a.polls) == 0 {
		return []string{a.describeNoPoll()}
	}
	var lines []string
	// A body that reads each of many Pods would fill the report.
	for i, group := range groupBy(a.rankedPolls(), func(p *poll) string {
		answers := p.answers()
		if p.target.Name == "" || len(answers) == 0 {
			return a.nameOf(p.target)
		}
		return fmt.Sprint(p.target.GroupResource(), p.target.Subresource, p.turns() > 1, p.earlier, a.describeAnswer(last(answers)))
	}) {
		lines = append(lines, atMost(linesEach, a.describePoll(group[0], len(group)-1, i < 2 || linesEach == unlimited))...)
	}
	return lines
}

// rankedPolls puts the targets of a wait in order: what is missing, and then what changed last. Single reads stay
// as they are, since only the last can be what failed.
func (a *Account) rankedPolls() []*poll {
	changed := map[nameKey]time.Time{}
	for _, c := range a.changes {
		if c.action != changesNothing {
			changed[keyOf(c.target)] = c.at
			changed[nameKey{resource: c.target.GroupResource(), namespace: c.target.Namespace}] = c.at
		}
	}
	polls := slices.Clone(a.polls)
	if first := slices.IndexFunc(polls, func(p *poll) bool { return p.earlier }); first >= 0 || polls[0].turns() > 1 {
		slices.SortStableFunc(polls[max(first, 0):], func(x, y *poll) int {
			return cmp.Or(min(len(x.objects()), 1)-min(len(y.objects()), 1), changed[keyOf(y.target)].Compare(changed[keyOf(x.target)]))
		})
	}
	return polls
}

func (a *Account) describeNoPoll() string {
	var isActive, hasCache bool
	for _, actor := range a.traffic.Actors {
		isActive = isActive || actor.Active
		hasCache = hasCache || len(actor.Cached) > 0
	}
	nothing := "nothing"
	if slices.ContainsFunc(a.calls, func(c *call) bool { return c.isTests() && c.stored() }) {
		nothing += " since the test's last write"
	}
	switch {
	case !isActive:
		return "no request has passed through the journal; build the test's clients from the config that ForTest returns"
	case hasCache:
		return nothing + ", unless from a manager's cache, whose reads cannot be seen; the report starts from what was written"
	default:
		return nothing
	}
}

func (a *Account) describePoll(p *poll, alike int, withHistory bool) []string {
	heading := a.fullNameOf(p.target)
	if p.earlier {
		heading = "before that, " + heading
	}
	if alike > 0 {
		heading += fmt.Sprintf(" and %d more like it", alike)
	}
	heading += ", " + a.describePeriod(p)
	answers := p.answers()
	if len(answers) == 0 || p.watch != nil && p.surveyed == nil {
		return []string{heading}
	}
	final := last(answers)
	lines := []string{heading + ": " + a.describeAnswer(final)}
	if history := a.describeAsRead(answers); history != "" && withHistory {
		lines = append(lines, "  as read: "+history)
	}
	if p.target.Name != "" {
		return lines
	}
	items := a.describeItems(final)
	if len(items) == 1 {
		lines[0] += ": " + strings.TrimLeft(items[0], " ")
		return lines
	}
	lines = append(lines, items...)
	return lines
}

func (a *Account) describePeriod(p *poll) string {
	if p.watch != nil {
		end := p.watch.End
		if end.IsZero() {
			end = a.traffic.At
		}
		return "watched for " + describeDuration(end.Sub(p.watchedSince))
	}
	end := last(p.reads).End
	period := "once"
	took := end.Sub(p.reads[0].Start)
	if p.turns() > 1 {
		period = times(p.turns()) + " over " + describeDuration(took)
	}
	// Then it is not likely to be what the test failed on.
	if idle := a.test.LastPassing.Sub(end); idle > time.Second && idle > 3*took/time.Duration(p.turns()) {
		period += ", " + describeDuration(idle) + " before the failure"
	}
	return period
}

func (a *Account) describeAnswer(turn answer) string {
	switch {
	case turn.foundNothing():
		return "not found"
	case !turn.isWhole():
		return a.describeError(turn.call)
	case turn.Name == "" && len(turn.objects) == 0:
		return "none found"
	case turn.Name == "":
		return fmt.Sprint(len(turn.objects), " found")
	case len(turn.objects) == 0:
		return "answered"
	default:
		return describeState(turn.objects[0])
	}
}

// describeAsRead is empty if every answer was the same.
func (a *Account) describeAsRead(answers []answer) string {
	var steps []string
	var lastChange time.Time
	for i := 1; i < len(answers); i++ {
		if step := a.describeStep(answers[i-1], answers[i]); step != "" && !answers[i].surveyed {
			steps = append(steps, a.offset(answers[i].End)+" "+step)
			lastChange = answers[i].End
		}
	}
	if steps == nil {
		return ""
	}
	const room = 3
	if len(steps) > room {
		steps = slices.Insert(steps[len(steps)-room:], 0, counted(len(steps)-room, "earlier change"))
	}
	if unchanged := last(answers).End.Sub(lastChange); unchanged > 0 {
		steps = append(steps, "then no change for "+describeDuration(unchanged))
	}
	return strings.Join(steps, "; ")
}

func (a *Account) describeStep(before, after answer) string {
	if !before.isWhole() || !after.isWhole() || len(before.objects) != len(after.objects) {
		was, is := a.describeAnswer(before), a.describeAnswer(after)
		switch {
		case was == is:
			return ""
		case after.Name != "" && len(after.objects) > 0:
			return "found"
		case after.isWhole() || after.foundNothing():
			return is
		default:
			return "the read fails"
		}
	}
	var steps []string
	for i, obj := range after.objects {
		var step string
		switch old := before.objects[i]; {
		case old == obj:
		case old.GetName() != obj.GetName():
			step = "in place of " + old.GetName()
		case old.GetUID() != obj.GetUID():
			step = "created anew"
		default:
			step = text.List(describeDifferences(differences(old, obj)), ", ", 80, 0)
		}
		if step != "" && after.Name == "" {
			step = obj.GetName() + " " + step
		}
		if step != "" {
			steps = append(steps, step)
		}
	}
	return text.List(steps, ", ", 60, 0)
}

// describeItems counts like items together. The odd ones come first, as they are what a wait is stuck on.
func (a *Account) describeItems(turn answer) []string {
	stateOf := describeState
	if turn.IsEvent() {
		stateOf = func(obj object) string {
			event := eventIn(obj)
			return a.eventHeading(event) + ": " + event.Message
		}
	}
	groups := groupBy(turn.objects, stateOf)
	slices.SortStableFunc(groups, func(x, y []object) int { return len(x) - len(y) })
	var lines []string
	for _, group := range groups {
		var names []string
		for _, obj := range group {
			names = append(names, obj.GetName())
		}
		switch state := stateOf(group[0]); {
		case turn.IsEvent():
			lines = append(lines, "  "+state)
		case state == exists:
			lines = append(lines, "  "+text.List(names, ", ", 160, 0))
		default:
			lines = append(lines, "  "+text.List(names, ", ", 120, 0)+": "+state)
		}
	}
	return lines
}
