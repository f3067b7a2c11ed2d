package readiness

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// HasConditionLike holds if the status has a current condition that agrees with each field that like sets.
func HasConditionLike(v status.View, like metav1.Condition) verdict.Verdict {
	if isMetadata(v.Object) {
		return withoutStatus(v.Object)
	}
	doubt := v.StalenessOf(like.Type)
	var found, types []string
	for _, c := range v.Conditions {
		if like.Type != "" && c.Type != like.Type {
			continue
		}
		if isLike(v, c, like) {
			if doubt = v.StalenessOf(c.Type); doubt.Kind == verdict.NoDoubt {
				return verdict.Yes()
			}
		}
		found = append(found, status.Describe(&c))
		types = append(types, c.Type)
	}
	answer := verdict.NotYet("%s", cmp.Or(strings.Join(found, ", "), text.Join(" ", "it has no condition", like.Type)))
	answer.Conditions = types
	return answer.Unless(doubt).Named(describeLike(like))
}

func isLike(v status.View, c, like metav1.Condition) bool {
	return cmp.Or(like.Status, c.Status) == c.Status && cmp.Or(like.Reason, c.Reason) == c.Reason && strings.Contains(c.Message, like.Message) &&
		cmp.Or(like.ObservedGeneration, c.ObservedGeneration) == c.ObservedGeneration &&
		(like.LastTransitionTime.IsZero() || like.LastTransitionTime.Unix() == status.TransitionTimes(v.Object)[c.Type].Unix())
}

func describeLike(like metav1.Condition) string {
	var details []string
	if like.Reason != "" {
		details = append(details, "reason "+like.Reason)
	}
	if like.Message != "" {
		details = append(details, fmt.Sprintf("%q in its message", like.Message))
	}
	if like.ObservedGeneration != 0 {
		details = append(details, fmt.Sprint("observedGeneration ", like.ObservedGeneration))
	}
	if !like.LastTransitionTime.IsZero() {
		details = append(details, "lastTransitionTime "+like.LastTransitionTime.UTC().Format(time.RFC3339))
	}
	return text.Join(" with ", text.Join("=", cmp.Or(like.Type, "any condition"), string(like.Status)), strings.Join(details, " and "))
}
