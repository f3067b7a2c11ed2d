package waiter

import (
	"fmt"
	"strings"

	"github.com/waiter-gen/waiter-gen/runtime/internal/causes"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

// RootCause is an object that helps to explain a failed wait, with those below it that explain it in turn.
type RootCause struct {
	// Kind and Name are empty in an entry that only counts the objects for which there was no room.
	Kind, Namespace, Name string
	// Count is how many objects with a like reason it stands for. The other fields describe the first.
	Count  int
	Reason string
	// Events are its most recent ones, and Log is the end of a failed container's log, if that was asked for.
	Events, Log []string
	Children    []RootCause
}

// addRootCauses takes over those of one part of a collector, as far as there is room.
func (e *Error) addRootCauses(part *Error) {
	for _, cause := range part.RootCauses {
		switch last := len(e.RootCauses) - 1; {
		case cause.Kind != "" && len(causes.Describe(e.RootCauses, "")) < causes.MaxLines:
			e.RootCauses = append(e.RootCauses, cause)
		case last >= 0 && e.RootCauses[last].Kind == "":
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
	label := "because:"
	for _, line := range causes.Describe(e.RootCauses, e.Namespace) {
		fmt.Fprintf(b, "\n  %-8s %s", label, text.Line(line, maxLine))
		label = ""
	}
}
