package verdict

import (
	"fmt"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

// Doubt is why a verdict is Undecided. The zero value is no doubt.
type Doubt struct {
	Kind DoubtKind
	// Text leaves out what the condition wants, so it is as true of the condition's negation.
	Text string
}

// DoubtKind is a way of not knowing.
type DoubtKind int

// The kinds of doubt, from the lightest to the gravest.
const (
	NoDoubt DoubtKind = iota
	// EmptyStatus means that no controller has written a status.
	EmptyStatus
	// StaleStatus means that the status, or this copy of the object, is behind.
	StaleStatus
	// Unevaluable means that the condition could not be put to this version at all. Unlike the
	// others it may hide a match, so no later version makes up for it.
	Unevaluable
)

const ignoreGenerationHint = "Options.IgnoreGeneration would decide it"

func graver(a, b Doubt) Doubt {
	if b.Kind > a.Kind {
		return b
	}
	return a
}

// Verdict returns the Undecided verdict that d is the reason for.
func (d Doubt) Verdict() Verdict { return Verdict{Outcome: Undecided, Reason: d.Text, Doubt: d} }

// CannotEvaluate returns the verdict of a condition that could not be put to an object.
func CannotEvaluate(format string, args ...any) Verdict {
	return Doubt{Kind: Unevaluable, Text: fmt.Sprintf(format, args...)}.Verdict()
}

// Unless returns v if there is no doubt. Otherwise it returns an Undecided verdict that gives both reasons.
func (v Verdict) Unless(d Doubt) Verdict {
	if d.Kind == NoDoubt {
		return v
	}
	if v.Holds() && d.Kind == EmptyStatus {
		v.Reason = ignoreGenerationHint // No controller may ever write one.
	}
	return Verdict{Outcome: Undecided, Reason: text.Join("; ", d.Text, v.Reason), Conditions: v.Conditions, Doubt: d}
}
