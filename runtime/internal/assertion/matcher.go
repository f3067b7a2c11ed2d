package assertion

import "fmt"

// Matcher is Gomega's.
type Matcher interface {
	Match(actual any) (bool, error)
	FailureMessage(actual any) string
	NegatedFailureMessage(actual any) string
}

// Assertion is Gomega's, which is A, with M as its matcher. This module cannot import either.
type Assertion[M Matcher, A any] interface {
	Should(matcher M, description ...any) bool
	ShouldNot(matcher M, description ...any) bool
	To(matcher M, description ...any) bool
	ToNot(matcher M, description ...any) bool
	NotTo(matcher M, description ...any) bool
	WithOffset(offset int) A
	Error() A
}

// Watch returns the assertion that begin makes, such that r hears what its matcher answered.
func Watch[M Matcher, A Assertion[M, A]](r *Recorder, offset int, begin func(*Spy) A) A {
	w := &watched[M, A]{spy: &Spy{Recorder: r, offset: offset}}
	w.inner = begin(w.spy)
	if assertion, ok := any(w).(A); ok {
		return assertion
	}
	w.spy.isBlind = true // A later Gomega has a method that Assertion lacks.
	return w.inner
}

type watched[M Matcher, A Assertion[M, A]] struct {
	inner A
	spy   *Spy
}

func (w *watched[M, A]) To(matcher M, description ...any) bool {
	return w.inner.To(w.watch(matcher), description...)
}

func (w *watched[M, A]) NotTo(matcher M, description ...any) bool {
	return w.inner.NotTo(w.watch(matcher), description...)
}

func (w *watched[M, A]) Should(m M, description ...any) bool    { return w.To(m, description...) }
func (w *watched[M, A]) ShouldNot(m M, description ...any) bool { return w.NotTo(m, description...) }
func (w *watched[M, A]) ToNot(m M, description ...any) bool     { return w.NotTo(m, description...) }

func (w *watched[M, A]) WithOffset(offset int) A {
	w.spy.offset = offset
	return any(w).(A)
}

func (w *watched[M, A]) Error() A { return any(&watched[M, A]{w.inner.Error(), w.spy}).(A) }

func (w *watched[M, A]) watch(matcher M) M {
	w.spy.Matcher = matcher
	w.spy.answered = false
	return any(w.spy).(M)
}

// Spy stands between Gomega and both the matcher and the test.
type Spy struct {
	Matcher
	*Recorder
	isBlind bool
	offset  int
	// answered stays false if Gomega never asks the matcher, as when the value came with an error.
	answered bool
	err      error
}

// Match notes the answer.
func (s *Spy) Match(actual any) (matches bool, err error) {
	matches, s.err = s.Matcher.Match(actual)
	s.answered = s.err == nil
	return matches, s.err
}

// Fatalf is how Gomega reports a failure.
func (s *Spy) Fatalf(format string, args ...any) {
	if s.isBlind {
		s.Recorder.Fatalf(format, args...)
	}
	failure := Failure{Message: fmt.Sprintf(format, args...), Unevaluable: !s.answered}
	if signal, message := SignalIn(s.err); signal != (Signal{}) {
		failure.Signal = signal
		failure.Message = message
	}
	s.record(failure, s.offset)
	s.FailNow()
}
