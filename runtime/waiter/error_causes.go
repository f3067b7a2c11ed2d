package waiter

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/runtime/internal/causes"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

// RootCause is an object that helps to explain a failed wait, with those below it that explain it in turn.
type RootCause struct {
	// Kind and Name are empty in an entry that only counts objects: those for which there was no room, or, last and
	// with a Reason that names them, those that no controller has touched.
	Kind, Namespace, Name string
	// Count is how many objects with a like reason it stands for. The other fields describe the first.
	Count  int
	Reason string
	// Events are its most recent ones, and Log is the end of a failed container's log, if that was asked for.
	Events, Log []string
	Children    []RootCause
	// Container is the one that Log is from.
	Container string
}

func (c RootCause) isTestBed() bool { return c.Kind == "" && c.Reason != "" }

func init() {
	causes.SubjectsOf = func(failure any) ([]causes.Subject, bool) { return failure.(*Error).subjects() }
}

// subjects returns the objects below which to look for root causes, and whether the headline names the only one.
func (e *Error) subjects() (subjects []causes.Subject, named bool) {
	reports := e.Offenders
	if e.Object != nil {
		reports = []ObjectReport{*e.Object}
	}
	for _, r := range reports {
		details, wasSeen := e.details[r.key()]
		s := causes.Subject{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name, UID: r.UID, Terminating: r.Terminating, Finalizers: r.Finalizers}
		if e.awaitsDeletion {
			s.Owners = details.owners
		} else if !wasSeen && r.UID == "" {
			s.Namespace = cmp.Or(s.Namespace, e.scope)
			s.IsMissing = true
			s.Waited = e.Elapsed
		}
		subjects = append(subjects, s)
	}
	if e.isShort && !e.awaitsDeletion {
		subjects = append(subjects, causes.Subject{Kind: e.GVK.Kind, Namespace: cmp.Or(e.Namespace, e.scope), Name: e.Name, IsMissing: true, Waited: e.Elapsed})
	}
	return subjects, e.Object != nil
}

// addRootCauses takes over those of one part of a collector, as far as there is room.
func (e *Error) addRootCauses(part *Error) {
	for _, cause := range part.RootCauses {
		switch last := len(e.RootCauses) - 1; {
		case cause.isTestBed(), cause.Kind != "" && len(causes.Describe(e.RootCauses, "")) < causes.MaxLines:
			e.RootCauses = append(e.RootCauses, cause)
		case last >= 0 && e.RootCauses[last].Kind == "" && !e.RootCauses[last].isTestBed():
			e.RootCauses[last].Count += cause.Count
		default:
			e.RootCauses = append(e.RootCauses, RootCause{Count: cause.Count})
		}
	}
	if !strings.Contains(e.Unread, part.Unread) {
		e.Unread = text.Line(text.Join("; ", e.Unread, part.Unread), maxLine)
	}
}

func (e *Error) writeRootCauses(b *strings.Builder) {
	var tree []RootCause
	var notes []string
	for _, cause := range e.RootCauses {
		switch {
		case cause.isTestBed():
			notes = append(notes, cause.Reason)
			continue
		case e.Object == nil || e.Object.key() != reportKey{cause.Kind, cause.Namespace, cause.Name}:
			tree = append(tree, cause)
			continue
		}
		// The lines above may have said this, as those of a Pod's Ready rule and of UntilEvent do.
		if slices.ContainsFunc(e.Object.Unmet, func(u Unmet) bool { return strings.Contains(u.Reason, cause.Reason) }) {
			cause.Reason = ""
		}
		if e.events != nil {
			cause.Events = nil
		}
		if cause.Reason != "" || len(cause.Events)+len(cause.Log)+len(cause.Children) > 0 {
			tree = append(tree, cause)
		}
	}
	label := "because:"
	for _, line := range causes.Describe(tree, cmp.Or(e.Namespace, e.scope)) {
		fmt.Fprintf(b, "\n  %-8s %s", label, text.Line(line, maxLine))
		label = ""
	}
	for _, note := range notes {
		fmt.Fprintf(b, "\n  %-8s %s", "note:", text.Line(note, maxLine))
	}
}
