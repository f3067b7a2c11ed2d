package waiter

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// outcome is what conditions make of an object. A later one outweighs an earlier one.
type outcome int

const (
	holds outcome = iota
	// stale is neither yes nor no: the status has not caught up with the spec.
	stale
	pending
	failed
	// broken is an error of the condition's own, which ends any wait.
	broken
)

// verdict is why a condition does not hold; nil means that it does. It travels as the
// condition's error, which lets conditions be plain functions.
type verdict struct {
	outcome outcome
	name    string
	reason  string
	cause   error
	// asItStands replaces a stale verdict under Options.IgnoreGeneration.
	asItStands *verdict
}

func (v *verdict) Error() string { return Unmet{v.name, v.reason}.describe("") }

func (v *verdict) Unwrap() error { return v.cause }

func (v *verdict) Is(target error) bool { return target == ErrFailed && v.outcome == failed }

func verdictOf(ok bool, err error) *verdict {
	if err == nil {
		if ok {
			return nil
		}
		return &verdict{outcome: pending}
	}
	var inner *verdict
	switch {
	case !errors.As(err, &inner):
		if errors.Is(err, ErrFailed) {
			return &verdict{outcome: failed, reason: err.Error(), cause: err}
		}
		return &verdict{outcome: broken, reason: err.Error(), cause: err}
	case error(inner) == err: // It was not wrapped.
		return inner
	default:
		return &verdict{outcome: inner.outcome, reason: err.Error(), cause: err, asItStands: inner.asItStands}
	}
}

func (v *verdict) result() (bool, error) {
	if v == nil {
		return true, nil
	}
	return false, v
}

func (v *verdict) named(name string) *verdict {
	if v == nil {
		return nil
	}
	renamed := *v
	renamed.name, renamed.asItStands = name, v.asItStands.named(name)
	return &renamed
}

// orNamed names a verdict after the function that gave it, unless it has a name.
func (v *verdict) orNamed(function any) *verdict {
	if v == nil || v.name != "" {
		return v
	}
	return v.named(functionName(function))
}

func (v *verdict) negated() *verdict {
	switch {
	case v == nil:
		return &verdict{outcome: pending, reason: "it holds, want it not to"}
	case v.outcome == stale:
		return &verdict{outcome: stale, reason: v.reason, asItStands: v.asItStands.negated()}
	case v.outcome == broken:
		return v
	default:
		return nil
	}
}

func (v *verdict) ignoringGeneration() *verdict {
	if v != nil && v.outcome == stale {
		return v.asItStands
	}
	return v
}

func anyOf(verdicts []*verdict) *verdict {
	if slices.Contains(verdicts, nil) {
		return nil
	}
	combined := &verdict{outcome: failed, name: "any of"}
	reasons := make([]string, len(verdicts))
	asTheyStand := make([]*verdict, len(verdicts))
	for i, v := range verdicts {
		combined.outcome = min(combined.outcome, v.outcome)
		reasons[i], asTheyStand[i] = v.Error(), v.ignoringGeneration()
	}
	combined.reason = strings.Join(reasons, " | ")
	if combined.outcome == stale {
		combined.asItStands = anyOf(asTheyStand)
	}
	return combined
}

// judgement is what a call's conditions, taken together, make of one version of an object.
type judgement struct {
	outcome outcome
	unmet   []*verdict
}

// err is the error that ended the evaluation, for a failed or broken outcome.
func (j judgement) err() error {
	last := j.unmet[len(j.unmet)-1]
	return errorLike(last, "%s", last.reason)
}

// check is a Condition without its type, so that the helpers are compiled once and not for each kind.
type check func(Object) *verdict

func erase[T Object](conditions []Condition[T]) []check {
	checks := make([]check, len(conditions))
	for i, condition := range conditions {
		if condition != nil {
			checks[i] = func(obj Object) *verdict { return verdictOf(condition(as[T](obj))).orNamed(condition) }
		}
	}
	return checks
}

func validateChecks(checks []check) error {
	if slices.ContainsFunc(checks, func(c check) bool { return c == nil }) {
		return invalid(errNilCondition)
	}
	return nil
}

// judge goes on past a pending condition, so that an error can name each one that is unmet.
func (o *Options) judge(obj Object, checks []check) judgement {
	if generation := obj.GetGeneration(); generation < o.MinGeneration {
		reason := fmt.Sprintf("this copy has generation %d, want at least %d", generation, o.MinGeneration)
		return judgement{stale, []*verdict{{outcome: stale, reason: reason}}}
	}
	var j judgement
	for _, check := range checks {
		v := check(obj)
		if o.IgnoreGeneration {
			v = v.ignoringGeneration()
		}
		if v == nil {
			continue
		}
		j.outcome, j.unmet = max(j.outcome, v.outcome), append(j.unmet, v)
		if v.outcome >= failed {
			break
		}
	}
	return j
}
