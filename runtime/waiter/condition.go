package waiter

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// Condition says whether an object is in some state. It returns true if so; false, or an error
// made by [Pending], if not yet; and any other error to end the wait. It must not modify the object.
type Condition[T any] = func(T) (bool, error)

// Pending returns the error with which a condition says "not yet", and why. The reason is shown
// if the wait fails.
func Pending(format string, args ...any) error {
	return verdict.Verdict{Outcome: verdict.Pending, Reason: fmt.Errorf(format, args...).Error()}.Err()
}

// IsPending reports whether err says "not yet".
func IsPending(err error) bool {
	return verdict.IsOpen(err)
}

// Failure returns the error with which a condition says that this object will never get there.
// It matches [ErrFailed]. Unlike other errors, it ends only a wait that depends on this object.
func Failure(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return verdict.Verdict{Outcome: verdict.Failed, Reason: err.Error(), Cause: err}.Err()
}

// Check reports whether all conditions hold on obj, for use outside a wait. Pending is (false, nil),
// and so is "cannot tell": to negate a condition, use [Not].
func Check[T any](obj T, conditions ...Condition[T]) (bool, error) {
	if anyNil(conditions) {
		return false, invalid(errNilCondition)
	}
	all := verdict.Yes()
	for _, condition := range conditions {
		holds, err := condition(obj)
		if err != nil && !IsPending(err) {
			return false, err
		}
		if v := verdict.Of(holds, err); v.Outcome.Worse(all.Outcome) || v.Outcome == all.Outcome && v.Doubt.Kind > all.Doubt.Kind {
			all = v
		}
	}
	if all.Outcome == verdict.Undecided && all.Doubt.Kind != verdict.EmptyStatus {
		noteUndecided(obj, all)
	}
	return all.Holds(), nil
}

// Named gives a condition the name by which errors refer to it.
func Named[T any](name string, condition Condition[T]) Condition[T] {
	if condition == nil {
		return nil
	}
	return func(obj T) (bool, error) {
		if asksForName(obj) {
			return verdict.Verdict{Name: name}.Result()
		}
		return verdict.Of(condition(obj)).Named(name).Result()
	}
}

// Not holds where condition is pending or has failed. Where condition cannot tell, as on a stale
// status or on a matcher's error, neither can Not.
func Not[T any](condition Condition[T]) Condition[T] {
	if condition == nil {
		return nil
	}
	name := sync.OnceValue(func() string { return "not " + nameOf(condition) })
	check := []verdict.Check{func(obj object.Object) verdict.Verdict { return verdict.Of(condition(obj.(T))) }}
	return func(value T) (bool, error) {
		if asksForName(value) {
			return verdict.Verdict{Name: name()}.Result()
		}
		v := verdict.Yes()
		if obj, isObject := any(value).(Object); !isObject || field.IsNil(obj) {
			v = verdict.Of(condition(value))
		} else if wary, _ := judgeWarily(obj, check); !wary.Holds() {
			v = wary.Final()
		}
		return verdict.Not(v).Named(name()).Result()
	}
}

// AnyOf holds where at least one of the conditions does, and fails once all of them have.
func AnyOf[T any](condition Condition[T], more ...Condition[T]) Condition[T] {
	conditions := prepend(condition, more)
	if anyNil(conditions) {
		return nil
	}
	return func(obj T) (bool, error) {
		if asksForName(obj) {
			return verdict.Verdict{Name: namesOf(" or ", conditions...)}.Result()
		}
		verdicts := make([]verdict.Verdict, len(conditions))
		for i, condition := range conditions {
			v := verdict.Of(condition(obj))
			if v.Holds() || v.Outcome == verdict.Broken {
				return v.Result()
			}
			verdicts[i] = namedAfter(condition, v)
		}
		return verdict.AnyOf(verdicts).Result()
	}
}

var errNilCondition = errors.New("a condition is nil, or was built from a nil one; pass a function")

func anyNil[T any](conditions []Condition[T]) bool {
	return slices.ContainsFunc(conditions, func(c Condition[T]) bool { return c == nil })
}

func prepend[T any](first Condition[T], more []Condition[T]) []Condition[T] {
	return append([]Condition[T]{first}, more...)
}

// erase turns conditions into checks. A nil condition gives a nil check.
func erase[T Object](conditions []Condition[T]) []verdict.Check {
	checks := make([]verdict.Check, len(conditions))
	for i, condition := range conditions {
		if condition != nil {
			checks[i] = func(obj object.Object) verdict.Verdict {
				return namedAfter(condition, verdict.Of(condition(as[T](obj))))
			}
		}
	}
	return checks
}

func validateChecks(checks []verdict.Check) error {
	if slices.ContainsFunc(checks, func(c verdict.Check) bool { return c == nil }) {
		return invalid(errNilCondition)
	}
	return nil
}
