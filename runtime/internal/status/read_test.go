package status

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

func fromYAML(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{kind: Widget, metadata: {generation: 2}, status: "+text+"}"), obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

// protobufLike spells its observedGeneration as a string.
type protobufLike struct {
	corev1.Pod `json:",inline"`
	Status     struct {
		ObservedGeneration string `json:"observedGeneration"`
	} `json:"status"`
}

func TestAnObservedGenerationMayBeAString(t *testing.T) {
	for text, want := range map[string]int64{"1": 1, "7d9f": 0, "1e5": 0, "NaN": 0, "": 0} {
		typed := &protobufLike{}
		typed.Status.ObservedGeneration = text
		for _, obj := range []object.Object{typed, fromYAML(t, "{observedGeneration: '"+text+"'}")} {
			if got := Read(obj).ObservedGeneration; got != want {
				t.Errorf("%q in a %T is %d, want %d", text, obj, got, want)
			}
		}
	}
}

func TestTheNewestConditionOfATypeCounts(t *testing.T) {
	const early, late = "'2026-01-01T00:00:00Z'", "'2026-01-01T00:00:01Z'"
	for _, pair := range [][2]string{
		{"", ""},
		{"lastTransitionTime: " + early, "lastTransitionTime: " + late},
		{"lastUpdateTime: " + early, "lastUpdateTime: " + late},
		{"observedGeneration: 1, lastTransitionTime: " + late, "observedGeneration: 2, lastTransitionTime: " + early},
	} {
		older := "{type: Ready, status: 'True', " + pair[0] + "}"
		newer := "{type: Ready, status: 'False', " + pair[1] + "}"
		lists := []string{older + ", null, " + newer}
		if pair[0] != "" {
			lists = append(lists, newer+", "+older)
		}
		for _, list := range lists {
			if got := Read(fromYAML(t, "{conditions: ["+list+"]}")).Conditions; len(got) != 1 || got[0].Status != metav1.ConditionFalse {
				t.Errorf("%s: got %v", list, got)
			}
		}
	}
}

func TestAStatusOfZerosIsEmpty(t *testing.T) {
	for text, want := range map[string]string{
		"null": "the status is empty", "{replicas: 0, loadBalancer: {}, nodes: null}": "the status is empty", "{replicas: 1}": "",
	} {
		if got := Read(fromYAML(t, text)).Staleness().Text; got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestAConditionsStatusMayBeABoolean(t *testing.T) {
	for text, want := range map[string]metav1.ConditionStatus{"true": "True", "false": "False", "'true'": "True", "Unknown": "Unknown"} {
		if got := Read(fromYAML(t, "{conditions: [{type: Ready, status: "+text+"}]}")).Conditions[0].Status; got != want {
			t.Errorf("%s is %q, want %q", text, got, want)
		}
	}
}

func TestAConditionsStatusIsReadInAnyCase(t *testing.T) {
	for written, want := range map[metav1.ConditionStatus]metav1.ConditionStatus{"true": "True", "FALSE": "False", "unknown": "Unknown", "Degraded": "Degraded"} {
		typed := &corev1.Service{Status: corev1.ServiceStatus{Conditions: []metav1.Condition{{Type: "Ready", Status: written}}}}
		for _, obj := range []object.Object{typed, fromYAML(t, "{conditions: [{type: Ready, status: '"+string(written)+"'}]}")} {
			if got := Read(obj).Condition("Ready").Status; got != want {
				t.Errorf("%q in a %T is %q, want %q", written, obj, got, want)
			}
		}
		if typed.Status.Conditions[0].Status != written {
			t.Error("reading changed the object")
		}
	}
}
