package waiter

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// tellingTypes are the conditions that by convention sum up an object.
var tellingTypes = []string{
	"Ready", "Available", "Progressing", "Degraded", "Stalled", "Reconciling", "Synced", "Healthy", "Accepted", "Programmed",
	"Failed", "FailureTarget", "ReplicaFailure", "Complete", "Succeeded", "Paused", "Suspended",
}

// conditionsToShow keeps the object's own order if all conditions fit. Otherwise it puts first those that
// an unmet verdict speaks of, then the telling ones, those seen to change, and the latest by their own account.
func conditionsToShow(view status.View, unmet []verdict.Verdict, seenToChange []string) []metav1.Condition {
	length := 0
	for _, c := range view.Conditions {
		length += len(c.Type) + len("=Unknown(observed 100) ")
	}
	if len(view.Conditions) <= maxConditions && length <= conditionsRoom {
		return view.Conditions
	}
	isUnmet := func(c metav1.Condition) bool {
		return slices.ContainsFunc(unmet, func(v verdict.Verdict) bool { return slices.Contains(v.Conditions, c.Type) })
	}
	times := status.TransitionTimes(view.Object)
	return head(slices.SortedStableFunc(slices.Values(view.Conditions), func(a, b metav1.Condition) int {
		return cmp.Or(
			cmp.Compare(one(isUnmet(b)), one(isUnmet(a))),
			cmp.Compare(one(slices.Contains(tellingTypes, b.Type)), one(slices.Contains(tellingTypes, a.Type))),
			cmp.Compare(slices.Index(seenToChange, b.Type), slices.Index(seenToChange, a.Type)),
			times[b.Type].Compare(times[a.Type]),
			cmp.Compare(one(a.Status == metav1.ConditionTrue), one(b.Status == metav1.ConditionTrue)),
		)
	}), maxConditions)
}
