package status

import (
	"bytes"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

// This file has the cases in which an older observedGeneration does not mean that a status is behind.

// specGeneration is the generation at which the spec last changed. The server also raises
// metadata.generation, once, when it sets deletionTimestamp, and many controllers never record that.
func specGeneration(obj object.Object) int64 {
	deadline := obj.GetDeletionTimestamp()
	if deadline == nil {
		return obj.GetGeneration()
	}
	deleted := deadline.Time
	if grace := obj.GetDeletionGracePeriodSeconds(); grace != nil {
		deleted = deleted.Add(-time.Duration(*grace) * time.Second)
	}
	if slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return mayChangeSpecAfter(entry, deleted) }) {
		return obj.GetGeneration()
	}
	return obj.GetGeneration() - 1
}

func mayChangeSpecAfter(entry metav1.ManagedFieldsEntry, t time.Time) bool {
	if entry.Time == nil || !entry.Time.After(t) || entry.FieldsV1 == nil {
		return false
	}
	fields, _ := entry.FieldsV1.MarshalJSON()
	return bytes.Contains(fields, []byte(`"f:spec"`))
}

// isFinished reports whether obj is a Pod or a Job whose end no change to its spec can undo.
func isFinished(obj object.Object) bool {
	switch {
	case isPod(obj):
		phase := Read(obj).Phase
		return phase == "Succeeded" || phase == "Failed"
	case isBuiltin(obj, "batch", "Job", "k8s.io/api/batch/v1"):
		return slices.ContainsFunc(Read(obj).Conditions, func(c metav1.Condition) bool {
			return c.Status == metav1.ConditionTrue && slices.Contains([]string{"Complete", "Failed", "SuccessCriteriaMet", "FailureTarget"}, c.Type)
		})
	default:
		return false
	}
}

// isStampedOnce reports whether a condition keeps the generation at which it was set, and stands until
// it is changed. The kubelet restamps only its own conditions, and honours a readiness gate of any age.
func isStampedOnce(obj object.Object, conditionType string) bool {
	return isPod(obj) && (conditionType == "DisruptionTarget" || conditionType == "PodResizeInProgress" || isReadinessGate(obj, conditionType))
}

func isReadinessGate(pod object.Object, conditionType string) bool {
	path := field.Named(nil, field.AsGo, "spec", "readinessGates")
	gates, _ := path.Get(field.Root(pod))
	if gates.Kind() != reflect.Slice {
		return false
	}
	name := field.Named(nil, field.AsGo, "conditionType")
	for i := range gates.Len() {
		if textAt(&name, gates.Index(i)) == conditionType {
			return true
		}
	}
	return false
}

func isPod(obj object.Object) bool { return isBuiltin(obj, "", "Pod", "k8s.io/api/core/v1") }

func isBuiltin(obj object.Object, group, kind, goPackage string) bool {
	gvk, from := object.Kind(obj)
	return gvk.Kind == kind && (from == goPackage || from == "" && gvk.Group == group)
}
