package account

import (
	"fmt"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

const (
	// maxLines is the size of the report in a test's log.
	maxLines = 40
	// detailRoom is about how many bytes of a line in the log go to the fields that changed.
	detailRoom = 160
	maxLine    = 500
	// unlimited stands for any limit in the saved account.
	unlimited = 1 << 20
)

// part is the lines under one label.
type part struct {
	label string
	lines []string
}

// Report returns the account for a test's log, with what is most likely to decide first. saved says where the rest is, if anywhere.
func (a *Account) Report(saved string) string {
	isIdle := func(c change) bool { return c.action == changesNothing && !c.isTests() }
	lines := a.condense(slices.DeleteFunc(slices.Clone(a.changes), isIdle))
	refused, routine := a.describeRefusals()
	silence := atMost(2, a.describeSilence())
	loops := atMost(2, a.describeLoops(lines))
	var latest []string
	if silence == nil && refused == nil && loops == nil {
		latest = a.describeLatest(lines)
	}
	above := []part{
		{"polled", atMost(8, a.describePolls(5))},
		{"refused", atMost(4, refused)},
		{"silence", silence},
		{"loop", loops},
		{"latest", latest},
		{"because", atMost(6, a.describeCauses())},
	}
	written := part{"status", a.describeWritten()}
	if len(a.polls) == 0 { // Then what the test wrote is what it waited on.
		above = slices.Insert(above, 1, written)
	} else {
		above = slices.Insert(above, len(above)-1, written)
	}
	below := []part{{"unread", nonEmpty(a.unread)}, {"note", atMost(4, slices.Concat(a.notes, nonEmpty(routine)))}, {"saved", nonEmpty(saved)}}
	room := maxLines - 1
	for _, p := range slices.Concat(above, below) {
		room -= len(p.lines)
	}
	changes := part{"changes", a.describeChanges(lines, a.describeIdleWrites(filter(a.changes, isIdle)), room)}
	return a.write(slices.Concat(above, []part{changes}, below), maxLine)
}

// Whole returns the account with nothing cut or counted together, and with the refusals in their places.
func (a *Account) Whole() string {
	var lines []line
	for _, c := range a.changes {
		lines = append(lines, line{change: c})
	}
	for _, r := range a.refusals() {
		why := r.why
		if r.refusal != nil && !r.HoldsSecret() {
			why = a.secrets.hide(r.refusal.Message)
		}
		// An Event's line is a heading and a message, as this one is.
		lines = append(lines, line{change: change{at: r.Start, actor: r.Actor, action: recordsEvent, heading: "is refused: " + a.describeRequest(r.call), details: []string{why}}})
	}
	slices.SortStableFunc(lines, func(x, y line) int { return x.at.Compare(y.at) })
	refused, routine := a.describeRefusals()
	return a.write([]part{
		{"polled", a.describePolls(unlimited)},
		{"refused", refused},
		{"silence", a.describeSilence()},
		{"status", a.describeWritten()},
		{"because", a.describeCauses()},
		{"changes", a.layoutOf(lines, unlimited).describe(lines)},
		{"unread", nonEmpty(a.unread)},
		{"note", slices.Concat(a.notes, nonEmpty(routine))},
	}, unlimited) + "\n"
}

func nonEmpty(line string) []string {
	if line == "" {
		return nil
	}
	return []string{line}
}

// write is the one way out for text, so that none from the cluster can pass for a line or a terminal's command.
func (a *Account) write(parts []part, limit int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "What happened, up to the failure at +%.1fs:", a.traffic.At.Sub(a.test.Start).Seconds())
	for _, p := range parts {
		label := p.label + ":"
		for _, line := range p.lines {
			fmt.Fprintf(&b, "\n  %-8s %s", label, text.Line(line, limit))
			label = ""
		}
	}
	return b.String()
}
