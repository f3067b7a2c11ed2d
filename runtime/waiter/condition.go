package waiter

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// Condition says whether an object is in some state. It returns true if so; false, or an error
// made by [Pending], if not yet; and any other error to end the wait. It must not modify the object.
type Condition[T any] = func(T) (bool, error)

// Pending returns the error with which a condition says "not yet", and why. The reason is shown
// if the wait fails.
func Pending(format string, args ...any) error {
	return &verdict{outcome: pending, reason: fmt.Errorf(format, args...).Error()}
}

// IsPending reports whether err says "not yet".
func IsPending(err error) bool {
	var v *verdict
	return errors.As(err, &v) && (v.outcome == pending || v.outcome == stale)
}

// Failure returns the error with which a condition says that this object will never get there.
// It matches [ErrFailed]. Unlike other errors, it ends only a wait that depends on this object.
func Failure(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return &verdict{outcome: failed, reason: err.Error(), cause: err}
}

// Check reports whether all conditions hold on obj, for use outside a wait. Pending is (false, nil).
func Check[T any](obj T, conditions ...Condition[T]) (bool, error) {
	if anyNil(conditions) {
		return false, invalid(errNilCondition)
	}
	all := true
	for _, condition := range conditions {
		holds, err := condition(obj)
		if err != nil && !IsPending(err) {
			return false, err
		}
		all = all && holds && err == nil
	}
	return all, nil
}

// Named gives a condition the name by which errors refer to it.
func Named[T any](name string, condition Condition[T]) Condition[T] {
	if condition == nil {
		return nil
	}
	return func(obj T) (bool, error) { return verdictOf(condition(obj)).named(name).result() }
}

// Not holds where condition is pending or has failed. A stale status still decides nothing.
func Not[T any](condition Condition[T]) Condition[T] {
	if condition == nil {
		return nil
	}
	name := "not " + functionName(condition)
	if strings.Contains(name, "[...]") { // A closure of this package, whose name helps nobody.
		_, file, line, _ := runtime.Caller(1)
		name = fmt.Sprintf("Not (%s:%d)", path.Base(file), line)
	}
	return func(obj T) (bool, error) { return verdictOf(condition(obj)).negated().named(name).result() }
}

// AnyOf holds where at least one of the conditions does, and fails once all of them have.
func AnyOf[T any](condition Condition[T], more ...Condition[T]) Condition[T] {
	conditions := prepend(condition, more)
	if anyNil(conditions) {
		return nil
	}
	return func(obj T) (bool, error) {
		verdicts := make([]*verdict, len(conditions))
		for i, condition := range conditions {
			v := verdictOf(condition(obj))
			if v == nil || v.outcome == broken {
				return v.result()
			}
			verdicts[i] = v.orNamed(condition)
		}
		return anyOf(verdicts).result()
	}
}

var errNilCondition = errors.New("a condition is nil, or was built from a nil one; pass a function")

func anyNil[T any](conditions []Condition[T]) bool {
	return slices.ContainsFunc(conditions, func(c Condition[T]) bool { return c == nil })
}

func prepend[T any](first Condition[T], more []Condition[T]) []Condition[T] {
	return append([]Condition[T]{first}, more...)
}

// functionName names a function by its package, name and line.
func functionName(function any) string {
	f := runtime.FuncForPC(reflect.ValueOf(function).Pointer())
	file, line := f.FileLine(f.Entry())
	return fmt.Sprintf("%s (%s:%d)", path.Base(f.Name()), path.Base(file), line)
}
