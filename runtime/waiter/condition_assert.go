package waiter

import (
	"errors"
	"fmt"
	"path"

	"github.com/waiter-gen/waiter-gen/runtime/internal/assertion"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// TestingT collects the failures of assertions. It suits testify's assert and require, and gomega.NewWithT.
type TestingT interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	FailNow()
}

// Assert makes a condition of assertions, which holds when none of them fails. A failed one means
// "not yet", and its line and message become the reason, except that a Secret's message is withheld.
//
//	waiter.Assert(func(t waiter.TestingT, pod *corev1.Pod) { require.NotEmpty(t, pod.Status.PodIP) })
//
// One that cannot be evaluated, as with a misspelt field or a nil pointer on the way, means "cannot
// tell": a wait goes on, and no negative passes on it. Gomega's StopTrying ends the wait with [ErrFailed].
func Assert[T Object](body func(t TestingT, obj T)) Condition[T] {
	if body == nil {
		return nil
	}
	return func(obj T) (bool, error) {
		if asksForName(obj) {
			return verdict.Verdict{Name: "the assertions"}.Result()
		}
		return verdictOf(runAssertions(func(t TestingT) { body(t, obj) }, object.IsSecret(obj))).Result()
	}
}

// GomegaAssertion is for generated code. It returns the assertion that begin makes, such that t hears what the
// matcher answered, and need not guess that from its message. M and A are Gomega's matcher and assertion.
func GomegaAssertion[M assertion.Matcher, A assertion.Assertion[M, A]](t TestingT, offset int, begin func(TestingT) A) A {
	if recorder, ok := t.(*assertion.Recorder); ok {
		return assertion.Watch[M](recorder, offset, func(spy *assertion.Spy) A { return begin(spy) })
	}
	return begin(t)
}

func runAssertions(body func(TestingT), secret bool) *assertion.Failure {
	failure := assertion.Run(func(r *assertion.Recorder) { body(r) })
	if failure != nil && secret {
		failure.Message = "the message is withheld for a Secret"
	}
	return failure
}

func verdictOf(failure *assertion.Failure) verdict.Verdict {
	if failure == nil {
		return verdict.Yes()
	}
	v := fromMessage(failure.Message, failure.Unevaluable)
	v.Cause = failure
	if failure.Stop {
		v = stopped(v)
	}
	return v.Named(fmt.Sprintf("assertion (%s:%d)", path.Base(failure.File), failure.Line))
}

// stopped makes a verdict end the wait, as Gomega's StopTrying asks.
func stopped(v verdict.Verdict) verdict.Verdict {
	return verdict.Verdict{Outcome: verdict.Broken, Reason: v.Reason, Messages: v.Messages, Cause: errors.Join(v.Cause, ErrFailed)}
}
