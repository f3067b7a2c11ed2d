// Package verdict holds the answers that a condition can give, and how they combine.
//
// A condition is a plain function that returns (bool, error). Whatever it knows beyond yes and no
// travels in the error: Result packs a Verdict into that form, and Of unpacks it.
package verdict

import (
	"errors"
	"fmt"
	"strings"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

// ErrFailed is exported as waiter.ErrFailed.
var ErrFailed = errors.New("object failed")

// Outcome is what a condition makes of one version of an object. The zero value is Pending, so an
// outcome that was never set passes no wait.
type Outcome int

// The outcomes.
const (
	// Pending means no, for now.
	Pending Outcome = iota
	// Holds means yes.
	Holds
	// Undecided means "cannot tell". It is neither yes nor no, and no combination makes it either.
	Undecided
	// Failed means no, for good.
	Failed
	// Broken is an error of the condition's own, which ends any wait.
	Broken
)

// severity orders the outcomes. "All of" takes the most severe, and "any of" the least.
var severity = [...]int{Holds: 0, Undecided: 1, Pending: 2, Failed: 3, Broken: 4}

// Worse reports whether o is further from success than other.
func (o Outcome) Worse(other Outcome) bool { return severity[o] > severity[other] }

// IsFinal reports whether no later version of the object could make up for o.
func (o Outcome) IsFinal() bool { return o == Failed || o == Broken }

// Verdict is one condition's result: an outcome with its grounds.
type Verdict struct {
	Outcome Outcome
	// Name is that of the condition, and Reason says why it does not hold. Either may be empty.
	Name, Reason string
	// Messages are those of matchers and assertions, in full. Reason holds each one flattened.
	Messages []string
	// IsMatcher says that Name is a matcher's, and so not that of a state.
	IsMatcher bool
	// Conditions are the types of the status conditions that Reason speaks of.
	Conditions []string
	// Rule says which Ready rule gave the verdict, if one did.
	Rule string
	// Cause is the condition's own error, if it returned one.
	Cause error
	// Doubt is set if the outcome is Undecided.
	Doubt Doubt
	// mayMeanYes is set if the condition returned true beside the error that gave this verdict.
	mayMeanYes bool
}

// Yes returns the verdict of a condition that holds.
func Yes() Verdict { return Verdict{Outcome: Holds} }

// NotYet returns a Pending verdict.
func NotYet(format string, args ...any) Verdict {
	return Verdict{Outcome: Pending, Reason: fmt.Sprintf(format, args...)}
}

// Holds reports whether the answer is yes.
func (v Verdict) Holds() bool { return v.Outcome == Holds }

// String gives the name and the reason, without saying the name twice.
func (v Verdict) String() string {
	if strings.HasPrefix(v.Reason, v.Name+" is ") {
		return v.Reason
	}
	return text.Join(": ", v.Name, v.Reason)
}

// unmetError is a verdict in the form of a condition's error.
type unmetError struct{ Verdict }

func (e *unmetError) Error() string { return e.String() }

func (e *unmetError) Unwrap() error { return e.Cause }

func (e *unmetError) Is(target error) bool { return target == ErrFailed && e.Outcome == Failed }

// Err returns v as a condition's error, which is nil if it holds.
func (v Verdict) Err() error {
	if v.Holds() {
		return nil
	}
	return &unmetError{v}
}

// Result returns v as a condition would.
func (v Verdict) Result() (bool, error) { return v.Holds(), v.Err() }

// Of returns the verdict that a condition's results stand for.
func Of(ok bool, err error) Verdict {
	switch {
	case err != nil && ok:
		return contradicted(ofError(err))
	case err != nil:
		return ofError(err)
	case ok:
		return Yes()
	default:
		return Verdict{Outcome: Pending}
	}
}

// contradicted explains a verdict that came with true, as from "return !ready, err". It drops the name of the
// inner condition, so that the function at fault is named. True with an error of the function's own is
// how a wait.ConditionFunc stops, and no mistake.
func contradicted(v Verdict) Verdict {
	if v.Outcome == Broken || v.Outcome == Failed && v.Name == "" {
		return v
	}
	v.Reason = "it returned true with an error, and the error decides; negate a condition with waiter.Not, " +
		"or get a plain answer from waiter.Check. The error: " + v.String()
	if v.Outcome == Pending && v.Name != "" {
		// The function may have meant yes, so a negative must not take this for no.
		return CannotEvaluate("%s", v.Reason)
	}
	v.mayMeanYes = true
	return v.Named("")
}

func ofError(err error) Verdict {
	var unmet *unmetError
	v := Verdict{Outcome: Broken, Cause: err}
	switch found := errors.As(err, &unmet); {
	case found && error(unmet) == err: // It was not wrapped.
		return unmet.Verdict
	case found:
		v.Outcome = unmet.Outcome
		v.Messages = unmet.Messages
		v.Conditions = unmet.Conditions
		v.Rule = unmet.Rule
		v.Doubt = unmet.Doubt
		v.mayMeanYes = unmet.mayMeanYes
	case errors.Is(err, ErrFailed):
		v.Outcome = Failed
	}
	v.Reason = err.Error()
	return v
}

// IsOpen reports whether err is a verdict that a later version of the object may overturn.
func IsOpen(err error) bool {
	var unmet *unmetError
	return errors.As(err, &unmet) && !unmet.Outcome.IsFinal()
}

// Named returns v under the name of its condition.
func (v Verdict) Named(name string) Verdict {
	v.Name = name
	return v
}
