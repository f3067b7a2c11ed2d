package waiter

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/readiness"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

var (
	// ErrDeleted says that the object was deleted or replaced.
	ErrDeleted = errors.New("object deleted or replaced")
	// ErrFailed says that an object reached a state from which the goal cannot be met.
	ErrFailed = errors.New("object failed")
	// ErrGap says that some changes may have gone unseen.
	ErrGap = errors.New("gap in history")
)

// These bound the size of an Error.
const (
	maxName        = 320
	maxReason      = 600
	maxLine        = 1000
	maxItems       = 10
	maxOffenders   = 20
	maxTransitions = 8
)

// Error explains a failed wait. With [errors.Is] it matches the context's error and cause,
// [ErrDeleted], [ErrFailed], [ErrGap] and a condition's own error, as each applies, and so works
// with wait.Interrupted. The apierrors checks see the API error that ended the wait or kept it
// from reading.
//
// Its size is bounded, it holds no object, and text from the cluster has its control characters escaped.
type Error struct {
	// GVK is as much of the kind as is known. It is empty for a collector.
	GVK schema.GroupVersionKind
	// Namespace is empty if the client has none, or does not tell and no object was seen.
	Namespace string
	// Name is set for a named wait, and Selector describes the set for any other.
	Name, Selector string
	// Goal is what was waited for, such as "Ready".
	Goal    string
	Elapsed time.Duration
	// Period is how long the goal had to hold, if at all, and Held how long it had at the end.
	Period, Held time.Duration
	// Cause is what ended the wait.
	Cause error

	// Listed says whether any read succeeded.
	Listed bool
	// Object is the last version seen by a named wait, or nil if the object was never seen.
	Object *ObjectReport
	// History is the most recent transitions of that object, oldest first.
	History []Transition
	// Quiet is how long nothing selected had changed.
	Quiet time.Duration

	// Selected and Matched count the objects of a set.
	Selected, Matched int
	// Offenders are the objects that stand in the way: the failed ones, then the rest, each in
	// order of kind, namespace and name. There are at most 20; OmittedOffenders counts the others.
	Offenders        []ObjectReport
	OmittedOffenders int

	// LastAPIError is that of the last failed request, and Recovered says whether reading has worked since.
	LastAPIError error
	Recovered    bool
	// Polling says that there was no watch, so a brief state may have been missed.
	Polling bool
	// Evidence is what [Options.Diagnose] found.
	Evidence []string

	// also holds what else the error matches.
	also []error
	// phrase is Goal as the headline has it.
	phrase string
	// omitCounts marks an error that is about the stream, not about what it delivered.
	omitCounts bool
}

// ObjectReport is what an [Error] says about one object.
type ObjectReport struct {
	Kind, Namespace, Name string
	// UID is empty for an object that was expected and not found.
	UID        types.UID
	Generation int64
	Status     StatusSummary
	Unmet      []Unmet
	// Terminating says that deletion has been asked for; Finalizers are what holds it up.
	Terminating bool
	Finalizers  []string
}

// Unmet is a condition that does not hold. Either field may be empty.
type Unmet struct {
	// Condition is a generated condition's name, one given with [Named], or a function's name and line.
	Condition string
	Reason    string
}

// Transition is a change that a wait saw.
type Transition struct {
	// After counts from the start of the wait.
	After  time.Duration
	Change string
}

// Unwrap returns the errors that e matches.
func (e *Error) Unwrap() []error {
	if e.Cause == nil {
		return e.also
	}
	return append([]error{e.Cause}, e.also...)
}

// GomegaString keeps Gomega from dumping the fields below the text, which it has already shown.
func (e *Error) GomegaString() string { return "" }

// Error returns a headline and a line for each thing that is known.
func (e *Error) Error() string {
	var b strings.Builder
	headline := fmt.Sprintf("%s %s after %v", e.subject(), cmp.Or(e.phrase, "not "+e.Goal), round(e.Elapsed))
	if e.Cause != nil {
		headline += ": " + e.Cause.Error()
	}
	b.WriteString(text.Line(headline, 2*maxLine))
	line := func(label, content string) {
		if content != "" {
			fmt.Fprintf(&b, "\n  %-8s %s", label+":", text.Line(content, maxLine))
		}
	}

	switch {
	case e.Object != nil:
		for _, unmet := range e.Object.Unmet {
			line("unmet", unmet.describe(e.Goal))
		}
		line("blocked", e.Object.describeDeletion())
		line("status", e.Object.describeStatus())
		line("history", e.describeHistory())
	case !e.Listed && e.Offenders == nil:
		line("seen", "nothing, since no read has succeeded")
	case e.omitCounts:
	case e.Name != "":
		line("seen", "never; no such object exists")
	case e.Selected == 0 && e.Offenders == nil:
		line("counts", "nothing matched the selector")
	default:
		line("counts", fmt.Sprintf("%d selected, %d matching; no change for %v", e.Selected, e.Matched, round(e.Quiet)))
	}
	for _, offender := range e.Offenders {
		line("unmet", offender.describe(e.GVK.Kind == ""))
	}
	if e.OmittedOffenders > 0 {
		line("unmet", fmt.Sprintf("and %d more", e.OmittedOffenders))
	}
	if e.Period > 0 {
		line("period", fmt.Sprintf("held for %v of %v", round(e.Held), e.Period))
	}
	switch {
	case e.LastAPIError == nil, errors.Is(e.Cause, e.LastAPIError):
	case e.Recovered:
		line("api", "earlier: "+e.LastAPIError.Error())
	default:
		line("api", e.LastAPIError.Error())
	}
	if e.Polling {
		line("reading", "by polling, for lack of a watch; a brief state may have been missed")
	}
	for _, evidence := range e.Evidence {
		line("also", evidence)
	}
	return b.String()
}

func (e *Error) subject() string {
	kind := cmp.Or(e.GVK.Kind, "object")
	switch {
	case e.Name != "":
		return kind + " " + qualifiedName(e.Namespace, e.Name)
	case e.Selector == "":
		return "collected objects"
	case e.Namespace == "":
		return fmt.Sprintf("%s set (%s)", kind, e.Selector)
	default:
		return fmt.Sprintf("%s set in %s (%s)", kind, e.Namespace, e.Selector)
	}
}

func (e *Error) describeHistory() string {
	parts := []string{"no change for " + round(e.Quiet).String()}
	// The newest matter most, so it is the oldest that give way to the line's limit.
	for i, room := len(e.History)-1, maxLine-50; i >= 0; i-- {
		part := fmt.Sprintf("+%.1fs %s", e.History[i].After.Seconds(), e.History[i].Change)
		if room -= len(part) + len("; "); room < 0 {
			break
		}
		parts = append([]string{part}, parts...)
	}
	return strings.Join(parts, "; ")
}

func (u Unmet) describe(goal string) string {
	if u.Condition == goal && u.Reason != "" || strings.HasPrefix(u.Reason, u.Condition+" is ") {
		return u.Reason
	}
	return text.Join(": ", u.Condition, u.Reason)
}

func (r *ObjectReport) describe(withKind bool) string {
	name := qualifiedName(r.Namespace, r.Name)
	if withKind {
		name = text.Join(" ", r.Kind, name)
	}
	var reasons []string
	for _, unmet := range r.Unmet {
		reasons = append(reasons, unmet.describe("Ready"))
	}
	return text.Join(": ", name, text.Join("; ", append(reasons, r.describeDeletion())...))
}

func (r *ObjectReport) describeDeletion() string {
	switch {
	case !r.Terminating:
		return ""
	case len(r.Finalizers) == 0:
		return "terminating, with no finalizers"
	default:
		return "terminating, held by finalizers " + strings.Join(r.Finalizers, ", ")
	}
}

func (r *ObjectReport) describeStatus() string {
	var generation, observed, phase string
	if r.Generation != 0 {
		generation = fmt.Sprint("generation ", r.Generation)
	}
	if r.Status.ObservedGeneration != 0 {
		observed = fmt.Sprint("observed ", r.Status.ObservedGeneration)
	}
	if r.Status.Phase != "" {
		phase = "phase " + r.Status.Phase
	}
	conditions := make([]string, len(r.Status.Conditions))
	for i, c := range r.Status.Conditions {
		conditions[i] = c.Type + "=" + string(c.Status)
		if readiness.IsStale(c.ObservedGeneration, r.Generation) {
			conditions[i] += fmt.Sprintf("(observed %d)", c.ObservedGeneration)
		}
	}
	return text.Join("; ", text.Join(", ", generation, observed), phase, strings.Join(conditions, " "))
}

func qualifiedName(namespace, name string) string { return text.Join("/", namespace, name) }

// round keeps as many digits as a reader can use.
func round(d time.Duration) time.Duration {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second)
	case d >= time.Second:
		return d.Round(100 * time.Millisecond)
	default:
		return d.Round(time.Millisecond)
	}
}

// sentinelError reads as its own text and matches another error.
type sentinelError struct {
	text     string
	sentinel error
}

func (e sentinelError) Error() string { return e.text }

func (e sentinelError) Unwrap() error { return e.sentinel }

func errorLike(sentinel error, format string, args ...any) error {
	return sentinelError{text: fmt.Sprintf(format, args...), sentinel: sentinel}
}
