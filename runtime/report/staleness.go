package report

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

// staleness says why a wait would not trust a condition, or returns "". The zero
// condition stands for the phase.
func (l *lane) staleness(entry waiter.RecordedEvent, condition metav1.Condition) string {
	observed := cmp.Or(condition.ObservedGeneration, entry.Status.ObservedGeneration)
	if observed == 0 || observed >= entry.Generation {
		return "" // Most entries need no outline.
	}
	view := status.View{Object: l.outline(entry), Summary: status.Summary(entry.Status)}
	doubt := view.Staleness()
	if condition.Type != "" {
		doubt = view.StalenessOf(condition.Type)
	}
	if doubt.Kind != verdict.StaleStatus {
		return ""
	}
	return fmt.Sprintf("stale: generation %d, observed %d", entry.Generation, observed)
}

// outline rebuilds as much of the object as a recording keeps. That leaves out the
// spec, and with it a Pod's readiness gates.
func (l *lane) outline(entry waiter.RecordedEvent) *unstructured.Unstructured {
	var conditions []any
	for _, c := range entry.Status.Conditions {
		conditions = append(conditions, map[string]any{"type": c.Type, "status": string(c.Status)})
	}
	obj := &unstructured.Unstructured{Object: map[string]any{
		"status": map[string]any{"phase": entry.Status.Phase, "conditions": conditions},
	}}
	obj.SetGroupVersionKind(l.gvk)
	obj.SetGeneration(entry.Generation)
	// Deletion accounts for one generation. Any later one is a change to the spec.
	if entry.Terminating && entry.Generation == l.deletionGeneration {
		obj.SetDeletionTimestamp(&metav1.Time{Time: entry.Time})
	}
	return obj
}
