package waiter

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

var (
	// ErrDeleted says that the object was deleted or replaced.
	ErrDeleted = errors.New("object deleted or replaced")
	// ErrFailed says that an object reached a state from which the goal cannot be met.
	ErrFailed = verdict.ErrFailed
	// ErrGap says that some changes may have gone unseen.
	ErrGap = errors.New("gap in history")
)

// unnamedState is the Goal of a wait whose conditions have no common name.
const unnamedState = "in the wanted state"

// These bound the size of an Error.
const (
	maxName        = 320
	maxReason      = 600
	maxLine        = 1000
	maxItems       = 10
	maxOffenders   = 20
	maxTransitions = 8
	maxConditions  = 20
	// conditionsRoom is what the conditions may take of the status line.
	conditionsRoom = maxLine - 250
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
	// History is the most recent transitions of that object, oldest first. Those of its phase and
	// conditions outlast those of other status fields.
	History []Transition
	// Quiet is how long nothing selected had changed.
	Quiet time.Duration

	// Selected and Matched count the objects of a set.
	Selected, Matched int
	// Offenders are the objects that stand in the way: the failed ones, then the rest, each in
	// order of kind, namespace and name. Unless Await was given each of them,
	// there are at most 20; OmittedOffenders counts the others.
	Offenders        []ObjectReport
	OmittedOffenders int

	// LastAPIError is that of the last failed request, and Recovered says whether reading has worked since.
	LastAPIError error
	Recovered    bool
	// Polling says that there was no watch, so a brief state may have been missed.
	Polling bool
	// Evidence is what [Options.Diagnose] found.
	Evidence []string
	// RootCauses is what was found below the object or the offenders, by Await or by package diagnose.
	// Unread names what that search could not read.
	RootCauses []RootCause
	Unread     string

	// details completes Object and Offenders.
	details map[reportKey]reportDetails
	// also holds what else the error matches.
	also []error
	// phrase is Goal as the headline has it.
	phrase string
	// assertion is the one of an Await's body that failed.
	assertion Unmet
	// listAll lifts the limit on Offenders, where the caller named each object.
	listAll bool
	// periodNote says why a period was not completed, if Held does not.
	periodNote string
	// matches names the objects that match, where they are too few.
	matches string
	// members names the objects of a list that a body has judged, and events has a line for each Event of UntilEvent's object.
	members string
	events  []string
	// isShort says that an object that should be there is not, and awaitsDeletion that those that are there should not be.
	isShort, awaitsDeletion bool
	// scope is the client's namespace, also where Namespace is empty.
	scope string
	// hint is a likely mistake, or a likely cause that the client does not reveal.
	hint string
	// omittedTransitions counts those that History has dropped.
	omittedTransitions int
	// omitCounts marks an error that is about the stream, not about what it delivered.
	omitCounts bool
}

// StatusSummary holds the parts of a status that most kinds have in common.
type StatusSummary struct {
	// ObservedGeneration is zero if it is not set.
	ObservedGeneration int64
	Phase              string
	// Conditions need not have a LastTransitionTime.
	Conditions []metav1.Condition
}

// ObjectReport is what an [Error] says about one object.
type ObjectReport struct {
	Kind, Namespace, Name string
	// UID is empty for an object that was expected and not found.
	UID        types.UID
	Generation int64
	Status     StatusSummary
	Unmet      []Unmet
	// Rule says which Ready rule judged the object, if one did and is unmet.
	Rule string
	// Terminating says that deletion has been asked for; Finalizers are what holds it up,
	// and end with those in the spec of a terminating Namespace.
	Terminating bool
	Finalizers  []string
}

// detailedReport adds what only an error's text needs. [ObjectReport] has no unexported fields, since
// callers compare reports, and cmp.Diff panics on those.
type detailedReport struct {
	ObjectReport
	reportDetails
}

type reportDetails struct {
	// specFinalizers is how many of Finalizers are from the spec.
	specFinalizers int
	// omitted counts what the report's lists leave out.
	omitted struct{ conditions, unmet, finalizers, specFinalizers int }
	// stale holds the types of the conditions whose own observedGeneration is behind.
	stale []string
	// quotations is keyed by position in Unmet.
	quotations map[int]quotation
	// isFromMatcher says that a matcher is unmet, and hasMessage that a reason is the message of one or of an assertion.
	isFromMatcher, hasMessage bool
	owners                    []metav1.OwnerReference
}

type reportKey struct{ kind, namespace, name string }

func (r *ObjectReport) key() reportKey { return reportKey{r.Kind, r.Namespace, r.Name} }

// keepDetails returns the report, and keeps its details for the error's text.
func (e *Error) keepDetails(r detailedReport) ObjectReport {
	if e.details == nil {
		e.details = map[reportKey]reportDetails{}
	}
	e.details[r.key()] = r.reportDetails
	return r.ObjectReport
}

func (e *Error) detailed(r ObjectReport) *detailedReport {
	return &detailedReport{r, e.details[r.key()]}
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

// endedBy sets the cause. If that is the end of ctx, the error also matches the context's cause,
// and the last API error, unless reading has recovered since.
func (e *Error) endedBy(ctx context.Context, cause error) *Error {
	e.Cause = cause
	if cause == nil || cause != ctx.Err() { // An error that only wraps one is not the context's.
		return e
	}
	e.Cause = context.Cause(ctx)
	e.also = append(e.also, cause)
	var status *apierrors.StatusError
	if !e.Recovered && errors.As(e.LastAPIError, &status) {
		e.also = append(e.also, status)
	}
	return e
}

func head[E any](s []E, n int) []E { return s[:min(len(s), n)] }

// invalid marks a mistake in the caller's arguments.
func invalid(err error) error { return fmt.Errorf("waiter: %w", err) }

// finalError is the error that ended a Failed or Broken judgement.
func finalError(j verdict.Judgement) error {
	final := j.Final()
	return errorLike(final.Err(), "%s", final.Reason)
}
