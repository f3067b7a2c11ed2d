package account

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

// line is a change, which may stand for others like it.
type line struct {
	change
	// turns and until are set for a loop. change is then its last turn, at the time of its first.
	turns int
	until time.Time
	// others are the further objects to which the same was done.
	others []string
}

// condense makes one line of each loop, of each repeated Event, and of what is done to many objects alike.
// Only Events are counted across a step of the test, since it is the order of those that tells.
func condense(changes []change) []line {
	changes = foldEvents(changes)
	turnsByTest := map[string]int{}
	for _, c := range filter(changes, change.isTests) {
		turnsByTest[loopKey(c)]++
	}
	var lines []line
	start := 0
	for i, c := range changes {
		if c.isTests() && c.action != changesNothing && turnsByTest[loopKey(c)] < 2*loopLength {
			lines = append(lines, foldLoops(changes[start:i])...)
			start = i
		}
	}
	lines = append(lines, foldLoops(changes[start:])...)

	var folded []line
	start = 0
	for i := 1; i <= len(lines); i++ {
		if i == len(lines) || lines[i].isTests() != lines[start].isTests() {
			folded = append(folded, foldLikeObjects(lines[start:i])...)
			start = i
		}
	}
	return folded
}

// foldEvents keeps the last of each reason whose messages are the same, or start alike and are many.
func foldEvents(changes []change) []change {
	const alike, many = 30, 3
	likeness := func(c change) string {
		return c.actor + c.heading + text.Line(incidental.ReplaceAllString(c.details[0], ""), alike)
	}
	total := map[string]int{}
	for _, c := range filter(changes, func(c change) bool { return c.action == recordsEvent }) {
		total[likeness(c)]++
	}
	var folded []change
	index := map[string]int{}
	for _, c := range slices.Backward(changes) {
		if c.action == recordsEvent {
			key := likeness(c)
			if total[key] < many {
				key += c.details[0]
			}
			if i, isRepeat := index[key]; isRepeat {
				folded[i].count += c.count
				folded[i].varies = folded[i].varies || c.details[0] != folded[i].details[0]
				continue
			}
			index[key] = len(folded)
		}
		folded = append(folded, c)
	}
	slices.Reverse(folded)
	return folded
}

func loopKey(c change) string {
	return fmt.Sprint(c.actor, c.action, keyOf(c.target), c.target.Subresource, c.shape)
}

func foldLoops(changes []change) []line {
	lines := make([]line, 0, len(changes))
	total := map[string]int{}
	for _, c := range changes {
		total[loopKey(c)]++
	}
	index := map[string]int{}
	for _, c := range changes {
		key := loopKey(c)
		if i, isRepeat := index[key]; isRepeat && c.action != recordsEvent && (c.action == changesNothing || total[key] >= loopLength) {
			l := &lines[i]
			l.turns++
			l.until = c.at
			l.details = c.details
			continue
		}
		index[key] = len(lines)
		lines = append(lines, line{change: c, turns: 1})
	}
	return lines
}

func foldLikeObjects(lines []line) []line {
	const many = 3
	likeness := func(l line) string {
		if l.action == recordsEvent || l.turns > 1 {
			return ""
		}
		if l.action == creates { // New objects often differ in a label, far beyond what is shown.
			l.details = []string{text.List(l.details, ", ", detailRoom, 0)}
		}
		return fmt.Sprint(l.actor, l.action, l.target.GroupResource(), l.target.Namespace, l.target.Subresource, l.details)
	}
	total := map[string]int{}
	for _, l := range lines {
		total[likeness(l)]++
	}
	var folded []line
	index := map[string]int{}
	for _, l := range lines {
		key := likeness(l)
		i, isRepeat := index[key]
		isAnother := isRepeat && folded[i].target.Name != l.target.Name && !slices.Contains(folded[i].others, l.target.Name)
		if key != "" && isAnother && (total[key] >= many || i == len(folded)-1) {
			folded[i].others = append(folded[i].others, l.target.Name)
			continue
		}
		index[key] = len(folded)
		folded = append(folded, l)
	}
	return folded
}

// describeChange says what was done, with about room bytes of details.
func (a *Account) describeChange(l line, room int) string {
	name := a.nameOf(l.target)
	if l.action != recordsEvent && len(l.others) > 0 {
		name += ", " + text.List(l.others, ", ", room/2, 0)
	}
	var repeats string
	if l.turns > 1 {
		repeats = fmt.Sprintf(", %s until %s", times(l.turns), a.offset(l.until))
	}
	details := text.List(l.details, ", ", room, 0)
	switch l.action {
	case creates:
		return text.Join(": ", "creates "+name+repeats, details)
	case deletes:
		return text.Join(": ", "deletes "+name+repeats, details)
	case vanishes:
		return name + " is gone" + repeats
	case changesNothing:
		return "writes " + name + repeats + ", which changes nothing"
	case writesUnseen:
		return text.Join(": ", "writes "+name+repeats, details)
	case recordsEvent:
		if l.count > 1 {
			l.heading += ", at least " + times(l.count) // A recorder holds repeats back.
		}
		if strings.HasPrefix(l.heading, "Warning") && a.repeatsRefusal(details) {
			return l.heading
		}
		if l.varies {
			l.heading += ", the last time"
		}
		return text.Join(": ", l.heading, details)
	default:
		if l.turns > 1 {
			repeats += ", the last time"
		}
		return name + repeats + ": " + details
	}
}

// layout aligns the times and the actors of some lines.
type layout struct {
	account               *Account
	room                  int
	timeWidth, actorWidth int
}

const maxActor = 24

func (a *Account) layoutOf(lines []line, room int) layout {
	l := layout{account: a, room: room}
	for _, line := range lines {
		l.timeWidth = max(l.timeWidth, len(a.offset(line.at)))
		l.actorWidth = max(l.actorWidth, min(len(line.actor), maxActor))
	}
	return l
}

// describe spends spare lines on the changes of a spec that one line cannot hold, from the latest back.
func (l layout) describe(lines []line, spare int) []string {
	rows := make([][]string, len(lines))
	for i, line := range slices.Backward(lines) {
		at := l.account.offset(line.at)
		if line.estimated {
			at = "~" + at[1:]
		}
		var more [][]string
		if line.action == modifies && strings.Contains(" "+line.shape, " spec") {
			parts := wrap(line.details, l.room, spare+1)
			line.details, more = parts[0], parts[1:]
			spare -= len(more)
		}
		rows[i] = []string{fmt.Sprintf("%*s %-*s  %s", l.timeWidth, at, l.actorWidth, text.Line(line.actor, maxActor), l.account.describeChange(line, l.room))}
		for _, details := range more {
			rows[i] = append(rows[i], strings.Repeat(" ", l.timeWidth+l.actorWidth+5)+text.List(details, ", ", l.room, 0))
		}
	}
	return slices.Concat(rows...)
}

// wrap splits details into at most so many parts, of which all but the last fit the room.
func wrap(details []string, room, limit int) [][]string {
	var parts [][]string
	start, used := 0, 0
	for i, detail := range details {
		size := len(detail) + len(", ")
		if used += size; used > room && i > start && len(parts) < limit-1 {
			parts = append(parts, details[start:i])
			start, used = i, size
		}
	}
	return append(parts, details[start:])
}

// lastStep returns where the test's last run of writes begins and ends.
func lastStep(lines []line) (from, to int) {
	to = len(lines)
	for to > 0 && !lines[to-1].isTests() {
		to--
	}
	from = to
	for from > 0 && lines[from-1].isTests() {
		from--
	}
	return from, to
}

// describeChanges fits the history into a number of lines. It cuts from the start, but keeps the test's last
// writes and the first of what followed them.
func (a *Account) describeChanges(lines []line, idle string, room int) []string {
	if idle != "" {
		room--
	}
	l := a.layoutOf(lines, detailRoom)
	from, to := lastStep(lines)
	from = max(from, to-3)
	var words []string
	switch cut := len(lines) - room + 1; {
	case len(lines) <= room:
		words = l.describe(lines, room-len(lines))
	case cut <= from:
		words = append([]string{"… " + counted(cut, "earlier line")}, l.describe(lines[cut:], 0)...)
	default:
		if from > 0 {
			words = []string{"… " + counted(from, "earlier line")}
		}
		tail := (room - len(words) - 1) / 3
		head := room - len(words) - 1 - tail
		words = slices.Concat(words, l.describe(lines[from:from+head], 0),
			[]string{"… " + counted(len(lines)-from-head-tail, "line")}, l.describe(lines[len(lines)-tail:], 0))
	}
	if idle != "" {
		words = append(words, idle)
	}
	return words
}

// describeLatest repeats the end of a long history, which would otherwise be at the foot of the report.
func (a *Account) describeLatest(lines []line) []string {
	const nearTheTop, fromTest, fromOthers = 8, 2, 3
	from, to := lastStep(lines)
	if to <= nearTheTop || to == len(lines) {
		return nil
	}
	// A later change supersedes an earlier one, and a value tells more than a message about it.
	followed := slices.Clone(lines[to:])
	slices.Reverse(followed)
	rank := func(l line) int {
		switch {
		case l.action == recordsEvent && !strings.HasPrefix(l.heading, "Warning"):
			return 2
		case l.action == recordsEvent, l.action == modifies && strings.Contains(l.details[0], ".message"):
			return 1
		default:
			return 0
		}
	}
	slices.SortStableFunc(followed, func(x, y line) int { return rank(x) - rank(y) })
	followed = followed[:min(len(followed), fromOthers)]
	slices.SortStableFunc(followed, func(x, y line) int { return x.at.Compare(y.at) })
	return a.layoutOf(lines, detailRoom).describe(slices.Concat(lines[max(from, to-fromTest):to], followed), 0)
}

// describeLoops names those that were still going round at the failure.
func (a *Account) describeLoops(lines []line) []string {
	var loops []string
	for _, l := range lines {
		isGoingOn := a.traffic.At.Sub(l.until) < max(time.Second, l.until.Sub(l.at))
		if l.turns >= 2*loopLength && isGoingOn && !l.isTests() && l.action != recordsEvent {
			loops = append(loops, fmt.Sprintf("%s, %s: %s", l.actor, times(l.turns), a.describeChange(line{change: l.change}, detailRoom)))
		}
	}
	return loops
}

// describeIdleWrites counts the writes by controllers that changed nothing. They are too common for a line each.
func (a *Account) describeIdleWrites(idle []change) string {
	var parts []string
	groups := groupBy(idle, func(c change) string { return c.actor + a.nameOf(c.target) })
	slices.SortStableFunc(groups, func(x, y []change) int { return cmp.Compare(len(y), len(x)) })
	for _, group := range groups {
		parts = append(parts, fmt.Sprintf("%s, %s: %s", group[0].actor, times(len(group)), a.nameOf(group[0].target)))
	}
	if parts == nil {
		return ""
	}
	return "writes that changed nothing: " + text.List(parts, "; ", detailRoom, 0)
}
