package waiter_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

func TestAnOlderGenerationIsNotAlwaysBehind(t *testing.T) {
	const (
		pod     = "apiVersion: v1, kind: Pod, "
		job     = "apiVersion: batch/v1, kind: Job, "
		widget  = "apiVersion: example.com/v1, kind: Widget, "
		changed = "metadata: {generation: 2}, "
		deleted = "deletionTimestamp: '2026-01-01T00:01:00Z', deletionGracePeriodSeconds: 30"
	)
	wroteSpec := func(at string) string {
		return "metadata: {generation: 2, " + deleted + ", managedFields: [{time: '2026-01-01T" + at + "Z', fieldsV1: {'f:spec': {}}}]}, "
	}
	for _, c := range []struct {
		object, condition string
		holds             bool
	}{
		{widget + changed, "Available", false},
		{widget + "metadata: {generation: 2, " + deleted + "}, ", "Available", true},
		{widget + "metadata: {generation: 3, " + deleted + "}, ", "Available", false},
		{widget + wroteSpec("00:00:20"), "Available", true},
		{widget + wroteSpec("00:00:40"), "Available", false},
		{widget + changed, "DisruptionTarget", false},
		{widget + changed, "Complete", false},
		{pod + changed, "DisruptionTarget", true},
		{pod + changed, "PodResizeInProgress", true},
		{pod + changed, "PodResizePending", false},
		{pod + changed, "Ready", false},
		{pod + changed + "spec: {readinessGates: [{conditionType: example.com/routed}]}, ", "example.com/routed", true},
		{job + changed, "Complete", true},
		{job + changed, "Failed", true},
		{job + changed, "FailureTarget", true},
		{job + changed, "Suspended", false},
	} {
		for _, status := range []string{
			"status: {conditions: [{type: " + c.condition + ", status: 'True', observedGeneration: 1}]}",
			"status: {observedGeneration: 1, conditions: [{type: " + c.condition + ", status: 'True'}]}",
		} {
			obj := &unstructured.Unstructured{}
			wantErr(t, obj.UnmarshalJSON(must(yaml.YAMLToJSON([]byte("{"+c.object+status+"}")))), nil)
			if holds, err := waiter.ObjectHasCondition[*unstructured.Unstructured](c.condition, "True")(obj); holds != c.holds {
				t.Errorf("%s%s: got %v, %v", c.object, status, holds, err)
			}
		}
	}
}

func TestNotReadyCannotTellWhileOnlyStaleConditionsAreThere(t *testing.T) {
	obj := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"generation": int64(2)},
		"status": map[string]any{"conditions": []any{map[string]any{"type": "Progressing", "status": "True", "observedGeneration": int64(1)}}},
	}}
	if holds, err := waiter.Not(waiter.ObjectIsReady[*unstructured.Unstructured])(obj); holds || !strings.Contains(err.Error(), "stale") {
		t.Errorf("got %v, %v", holds, err)
	}
}
