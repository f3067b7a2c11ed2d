package waiter

import (
	"fmt"
	"strings"
	"sync"

	"github.com/waiter-gen/waiter-gen/runtime/internal/assertion"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// Matcher is the part of a Gomega matcher that [Match] uses.
type Matcher interface {
	Match(actual any) (bool, error)
	FailureMessage(actual any) string
}

// Match makes a condition of a Gomega matcher. Its failure message becomes the reason, except
// for a Secret, whose data it might quote.
//
// An error or a panic from the matcher, such as for a field that is misspelt or still nil, means
// "cannot tell". A wait goes on, as Gomega's Eventually does, but no negative passes on it.
// StopTrying ends the wait with [ErrFailed].
func Match[T Object](matcher Matcher) Condition[T] {
	if matcher == nil {
		return nil
	}
	name := fmt.Sprintf("%T", matcher)
	name = strings.TrimSuffix(name[strings.LastIndex(name, ".")+1:], "Matcher")
	var mu sync.Mutex // Matchers keep state between Match and FailureMessage.
	return func(obj T) (bool, error) {
		if asksForName(obj) {
			return verdict.Verdict{Name: name}.Result()
		}
		mu.Lock()
		defer mu.Unlock()
		v := applyMatcher(matcher, obj)
		if !v.Holds() && object.IsSecret(obj) {
			const withheld = "; the matcher's message is withheld for a Secret"
			switch v.Outcome {
			case verdict.Undecided:
				v = verdict.CannotEvaluate("it cannot be evaluated" + withheld)
			case verdict.Broken:
				v = stopped(verdict.NotYet("told to stop trying" + withheld))
			default:
				v = verdict.NotYet("no match" + withheld)
			}
		}
		v.IsMatcher = true
		return v.Named(name).Result()
	}
}

func applyMatcher(matcher Matcher, obj Object) (v verdict.Verdict) {
	defer func() {
		value := recover()
		err, _ := value.(error)
		if signal, _ := assertion.SignalIn(err); signal.Stop {
			v = fromMatcherError(err)
		} else if value != nil {
			v = verdict.CannotEvaluate("the matcher panicked: %s", condense(fmt.Sprint(value)))
		}
	}()
	switch matches, err := matcher.Match(obj); {
	case err != nil:
		return fromMatcherError(err)
	case matches:
		return verdict.Yes()
	default:
		return fromMessage(matcher.FailureMessage(obj), false)
	}
}

func fromMatcherError(err error) verdict.Verdict {
	signal, message := assertion.SignalIn(err)
	if signal.Stop {
		return stopped(fromMessage(message, true))
	}
	return fromMessage(message, true)
}

// fromMessage returns the verdict of a matcher or an assertion that did not pass.
func fromMessage(message string, unevaluable bool) verdict.Verdict {
	v := verdict.NotYet("%s", condense(message))
	if unevaluable {
		v = verdict.CannotEvaluate("%s", v.Reason)
	}
	v.Messages = []string{message}
	return v
}
