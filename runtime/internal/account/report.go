package account

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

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
	lines := condense(slices.DeleteFunc(slices.Clone(a.changes), isIdle))
	refusals := a.describeRefusals()
	silence := atMost(2, a.describeSilence())
	loops := atMost(2, a.describeLoops(lines))
	var latest, because, testBed []string
	if silence == nil && !refusals.explain {
		because = atMost(6, a.describeCauses())
		testBed = a.describeTestBed()
		if loops == nil {
			latest = a.describeLatest(lines)
		}
	}
	above := []part{
		{"polled", atMost(8, a.describePolls(5))},
		{"refused", atMost(4, refusals.refused)},
		{"ignored", atMost(2, refusals.ignored)},
		{"silence", silence},
		{"loop", loops},
		{"latest", latest},
		{"because", because},
	}
	written := part{"status", a.describeWritten()}
	if len(a.polls) == 0 { // Then what the test wrote is what it waited on.
		above = slices.Insert(above, 1, written)
	} else {
		above = slices.Insert(above, len(above)-1, written)
	}
	below := []part{{"unread", nonEmpty(a.unread)}, {"note", atMost(4, slices.Concat(a.notes, nonEmpty(refusals.routine), testBed))}, {"saved", nonEmpty(saved)}}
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
		if c.spec != nil {
			spec, _ := json.Marshal(c.spec) // It has come from JSON.
			c.details = []string{"spec=" + string(spec)}
		}
		lines = append(lines, line{change: c})
	}
	for _, r := range a.refusals() {
		heading, why := "is refused: ", r.why
		if r.stored() {
			heading = "is partly ignored: "
		}
		if r.refusal != nil && !r.HoldsSecret() {
			why = a.secrets.hide(r.refusal.Message)
		}
		// An Event's line is a heading and a message, as this one is.
		lines = append(lines, line{change: change{at: r.Start, actor: r.Actor, action: recordsEvent, heading: heading + a.describeRequest(r.call), details: []string{why}}})
	}
	slices.SortStableFunc(lines, func(x, y line) int { return x.at.Compare(y.at) })
	refusals := a.describeRefusals()
	return a.write([]part{
		{"polled", a.describePolls(unlimited)},
		{"refused", refusals.refused},
		{"ignored", refusals.ignored},
		{"silence", a.describeSilence()},
		{"status", a.describeWritten()},
		{"because", a.describeCauses()},
		{"changes", a.layoutOf(lines, unlimited).describe(lines, 0)},
		{"unread", nonEmpty(a.unread)},
		{"note", slices.Concat(a.notes, nonEmpty(refusals.routine), a.describeTestBed())},
	}, unlimited) + "\n"
}

func nonEmpty(line string) []string {
	if line == "" {
		return nil
	}
	return []string{line}
}

// earliestFailure allows for a wait that watches, which makes no request while it lasts.
func (a *Account) earliestFailure() time.Time {
	earliest := a.test.LastPassing
	for _, p := range a.polls {
		if p.watch != nil && p.watch.End.After(earliest) {
			earliest = p.watch.End
		}
	}
	return earliest
}

// write is the one way out for text, so that none from the cluster can pass for a line or a terminal's command.
func (a *Account) write(parts []part, limit int) string {
	var b strings.Builder
	when := "at"
	if earliest := a.earliestFailure(); a.traffic.At.Sub(earliest) > time.Second { // No request in that time could tell.
		when = fmt.Sprintf("between +%.1fs and", earliest.Sub(a.test.Start).Seconds())
	}
	fmt.Fprintf(&b, "What happened, up to the failure %s +%.1fs:", when, a.traffic.At.Sub(a.test.Start).Seconds())
	for _, p := range parts {
		label := p.label + ":"
		for _, line := range p.lines {
			fmt.Fprintf(&b, "\n  %-8s %s", label, text.Line(line, limit))
			label = ""
		}
	}
	return b.String()
}
