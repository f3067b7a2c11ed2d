package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/gcustom"
	"github.com/onsi/gomega/gstruct"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

// answerOf says what a condition makes of an object: only "cannot tell" holds neither plain nor negated.
func answerOf(condition waiter.Condition[*corev1.Pod]) string {
	if holds, _ := condition(&corev1.Pod{}); holds {
		return "yes"
	}
	if holds, _ := waiter.Not(condition)(&corev1.Pod{}); holds {
		return "no"
	}
	return "error"
}

func TestThatAgreesWithTheMatcher(t *testing.T) {
	t.Parallel()
	type record struct{ Name string }
	// Some of these read like a matcher's own errors.
	values := []any{
		nil, "", "a", "unsupported type", "Expected a boolean.  Got:", "HaveField could not find field named 'x'", "{", `{"a": 1}`, "<a/>", true, false, 1, 1.5,
		errors.New("a"), []string{"a"}, []string(nil), map[string]string{"a": "expects a map"}, record{"a"}, &record{"b"}, (*record)(nil), corev1.PodFailed, time.Unix(0, 0),
	}
	matchers := []gomega.OmegaMatcher{
		gomega.Equal("a"), gomega.Equal(nil), gomega.BeEquivalentTo("a"), gomega.BeIdenticalTo("a"), gomega.BeComparableTo(record{"a"}), gomega.BeNil(), gomega.BeZero(),
		gomega.BeTrue(), gomega.BeFalse(), gomega.BeTrueBecause("it must be"), gomega.BeFalseBecause("it must not be"), gomega.HaveOccurred(), gomega.Succeed(),
		gomega.MatchError("a"), gomega.BeClosed(), gomega.Receive(), gomega.MatchRegexp("a"), gomega.MatchRegexp("("), gomega.ContainSubstring("a"),
		gomega.HavePrefix("a"), gomega.HaveSuffix("a"), gomega.MatchJSON(`{"a":1}`), gomega.MatchJSON("{"), gomega.MatchXML("<a/>"), gomega.MatchYAML("a"),
		gomega.BeEmpty(), gomega.HaveLen(1), gomega.HaveCap(1), gomega.ContainElement("a"), gomega.ContainElements("a"), gomega.BeElementOf("a", 1),
		gomega.BeKeyOf(map[string]int{"a": 1}), gomega.ConsistOf("a"), gomega.HaveExactElements("a"), gomega.HaveEach("a"), gomega.HaveKey("a"),
		gomega.HaveKeyWithValue("a", "b"), gomega.HaveField("Name", "a"), gomega.HaveField("x", "a"), gomega.HaveExistingField("Name"), gomega.HaveValue(gomega.Equal(record{"b"})),
		gomega.BeNumerically(">", 1), gomega.BeTemporally("<", time.Unix(1, 0)), gomega.BeAssignableToTypeOf(""), gomega.Panic(), gomega.HaveHTTPStatus(200),
		gomega.And(gomega.HaveLen(1), gomega.Equal("a")), gomega.Or(gomega.BeTrue(), gomega.Equal("a")), gomega.Not(gomega.BeEmpty()),
		gomega.WithTransform(strings.ToLower, gomega.Equal("failed")), gomega.Satisfy(func(s string) bool { return s == "a" }),
		gstruct.PointTo(gomega.Equal(record{"b"})), gstruct.Ignore(), gstruct.Reject(), gstruct.MatchAllFields(gstruct.Fields{"Name": gomega.Equal("a")}),
		gstruct.MatchKeys(gstruct.IgnoreExtras, gstruct.Keys{"a": gomega.Equal("b")}), gstruct.MatchAllElements(func(any) string { return "a" }, gstruct.Elements{"a": gomega.Equal("a")}),
		gcustom.MakeMatcher(func(s string) (bool, error) { return s == "a", nil }).WithMessage("be of an unsupported type"),
		gcustom.MakeMatcher(func(any) (bool, error) { return false, errors.New("Expected\n    a\nto equal\n    b") }),
	}
	seen := map[string]int{}
	for _, matcher := range matchers {
		for _, value := range values {
			want, negated, panicked := "no", "yes", true
			func() {
				defer func() { _ = recover() }()
				if matches, err := matcher.Match(value); err != nil {
					want, negated = "error", "error"
				} else if matches {
					want, negated = "yes", "no"
					_ = matcher.NegatedFailureMessage(value)
				} else {
					_ = matcher.FailureMessage(value)
				}
				panicked = false
			}()
			if panicked {
				continue // It has no answer to agree with.
			}
			seen[want]++
			for _, description := range [][]any{nil, {"expected a failed pod"}, {"unsupported type %d", 1}} {
				what := fmt.Sprintf("%T on %#v, described by %q", matcher, value, description)
				wantEqual(t, what, answerOf(waiters.That(func(g gomega.Gomega, _ *corev1.Pod) { g.Expect(value).To(matcher, description...) })), want)
				wantEqual(t, "not "+what, answerOf(waiters.That(func(g gomega.Gomega, _ *corev1.Pod) { g.Ω(value).ShouldNot(matcher, description...) })), negated)
			}
		}
	}
	if min(seen["yes"], seen["no"], seen["error"]) < 100 {
		t.Errorf("the answers were %v, too few of one sort to show anything", seen)
	}
}

func TestTestifyTellsBadInputFromNo(t *testing.T) {
	t.Parallel()
	for want, bodies := range map[string][]func(waiter.TestingT){
		"error": {
			func(t waiter.TestingT) { assert.JSONEq(t, "1", "{") },
			func(t waiter.TestingT) { assert.Len(t, 1, 1, "a description") },
		},
		"no": {
			func(t waiter.TestingT) { assert.JSONEq(t, "1", "2") },
			func(t waiter.TestingT) { assert.Equal(t, "a", "unsupported type") },
			func(t waiter.TestingT) { assert.Equal(t, "a", "b", "could not be applied builtin len()") },
		},
	} {
		for i, body := range bodies {
			wantEqual(t, fmt.Sprint("body ", i), answerOf(waiter.Assert(func(t waiter.TestingT, _ *corev1.Pod) { body(t) })), want)
		}
	}
}

func TestGomegasSignals(t *testing.T) {
	t.Parallel()
	s := newPlane.store(t)
	var f failure
	a := (&suite{await: watchingAwait(t, newPlane.Config())}).failingThrough(&f).StatefulSet(s.create("a"))

	runs := 0
	a.ShouldStay(patient(t), moment, func(gomega.Gomega) {
		if runs++; runs == 1 {
			gomega.TryAgainAfter(time.Millisecond).Now()
		}
	})
	wantEqual(t, "the failure after TryAgainAfter", f.message, "")

	hopeless := gcustom.MakeMatcher(func(any) (bool, error) { return false, gomega.StopTrying("hopeless").Attach("the reason", "no disk") })
	for _, fail := range []func(){
		func() { a.Should(patient(t), func(g gomega.Gomega) { g.Expect(1).To(hopeless) }) },
		func() { a.ShouldMatch(patient(t), hopeless) },
	} {
		f = failure{}
		if fail(); !containsAll(f.message, []string{"hopeless", "no disk"}) || strings.Contains(f.message, "deadline") {
			t.Errorf("got %q", f.message)
		}
	}

	helper := func(g gomega.Gomega) { g.ExpectWithOffset(1, 1).To(gomega.BeZero()) }
	line := nextLine()
	a.ShouldStay(patient(t), forever, func(g gomega.Gomega) { helper(g) })
	wantText(t, errors.New(f.message), fmt.Sprintf("matchers_test.go:%d failed", line))
}
