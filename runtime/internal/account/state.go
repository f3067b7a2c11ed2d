package account

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	objects "github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/readiness"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// exists is the state of an object of which there is nothing else to say.
const exists = "exists"

// describeState says what most waits look at, starting with what would keep any of them from passing.
func describeState(obj object) string {
	view := status.Read(obj)
	var phase string
	if view.Phase != "" {
		phase = "phase " + view.Phase
	}
	state := text.Join("; ", describeDeletion(obj), describeStaleness(view), phase, describeConditions(view), describeOtherStatus(obj))
	switch {
	case obj.GetKind() == traffic.PartialKind:
		return cmp.Or(state, exists) + "; only its metadata is known"
	case state != "":
		return state
	case view.ObservedGeneration != 0:
		return fmt.Sprintf("the status has only observedGeneration %d", view.ObservedGeneration)
	default:
		return exists
	}
}

func describeDeletion(obj object) string {
	if obj.GetDeletionTimestamp() == nil {
		return ""
	}
	if finalizers := slices.Concat(obj.GetFinalizers(), objects.SpecFinalizers(obj)); len(finalizers) > 0 {
		return "terminating, held by finalizers " + text.List(finalizers, ", ", 120, 0)
	}
	return "terminating"
}

func describeStaleness(view status.View) string {
	doubt := view.Staleness()
	if doubt.Kind == verdict.EmptyStatus {
		if view.Object.GetGeneration() == 0 || view.Object.GetObjectKind().GroupVersionKind().Kind == traffic.PartialKind || readiness.ReadyOfAnyKind(view.Object).Holds() {
			return "" // It is not meant to have one.
		}
		return doubt.Text
	}
	var stale []string
	for _, c := range view.Conditions {
		if of := view.StalenessOf(c.Type); of.Kind == verdict.StaleStatus {
			stale = append(stale, c.Type)
			if len(stale) == 1 && doubt.Kind == verdict.NoDoubt {
				doubt = of
			}
		}
	}
	if view.Staleness().Kind == verdict.NoDoubt && len(stale) > 0 && len(stale) < len(view.Conditions) {
		return strings.Replace(doubt.Text, "the status", strings.Join(stale, ", "), 1)
	}
	return doubt.Text
}

// describeConditions starts with those that are not True, which most often have the reason.
func describeConditions(view status.View) string {
	var first, rest []string
	for _, c := range view.Conditions {
		words := fmt.Sprintf("%s=%s%s", c.Type, c.Status, status.Detail(c.Reason, text.Line(c.Message, 160)))
		if c.Status == metav1.ConditionTrue {
			rest = append(rest, words)
		} else {
			first = append(first, words)
		}
	}
	return text.List(append(first, rest...), ", ", 260, 0)
}

func describeOtherStatus(obj object) string {
	content, _ := obj.Object["status"].(map[string]any)
	content = maps.Clone(content)
	view := status.Read(obj)
	delete(content, "observedGeneration")
	if view.Phase != "" {
		delete(content, "phase")
	}
	if len(view.Conditions) > 0 {
		delete(content, "conditions")
	}
	all := appendDifferences(nil, []string{"status"}, nil, content)
	fields := filter(all, func(d difference) bool { return !d.isTime() && !d.isNoise() })
	hasZero := slices.ContainsFunc(all, func(d difference) bool { return isZero(d.after) })
	if len(fields) == 0 && hasZero && view.Phase == "" && len(view.Conditions) == 0 && view.Staleness().Kind != verdict.EmptyStatus {
		return "the status has only zero values"
	}
	slices.SortStableFunc(fields, func(a, b difference) int { return len(a.path) - len(b.path) })
	words := describeDifferences(fields)
	for i := 1; i < len(words); i++ {
		words[i] = strings.TrimPrefix(words[i], "status.")
	}
	return text.List(words, ", ", 200, 0)
}

func withoutStatus(obj object) object {
	content := maps.Clone(obj.Object)
	delete(content, "status")
	return &unstructured.Unstructured{Object: content}
}
