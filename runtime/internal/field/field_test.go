package field

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestLookup(t *testing.T) {
	priority := int32(7)
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app.kubernetes.io/name": "db"}},
		Spec:       corev1.PodSpec{Priority: &priority, HostNetwork: true},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning},
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"kind": "Pod", "status.phase": "Running", "spec.priority": "7", "spec.hostNetwork": "true",
		"metadata.labels.app.kubernetes.io/name": "db",
		"spec":                                   "", "spec.affinity.nodeAffinity": "", "status.phase.deeper": "", "nonsense": "",
	} {
		for _, obj := range []runtime.Object{pod, &unstructured.Unstructured{Object: content}} {
			if got, found := Scalar(Lookup(obj, path)); got != want || found != (want != "") {
				t.Errorf("%s of a %T is %q, %v; want %q", path, obj, got, found, want)
			}
		}
	}
}

func TestExists(t *testing.T) {
	for path, want := range map[string]bool{
		"status.phase": true, "spec.affinity.nodeAffinity": true, "metadata.labels.app": true, "kind": true,
		"status.phsae": false, ".status.phase": false, "status.phase.deeper": false,
	} {
		if got := Exists(&corev1.Pod{}, path); got != want {
			t.Errorf("Exists(%s) = %v", path, got)
		}
	}
}

func TestIsEmpty(t *testing.T) {
	now := metav1.Now()
	if !IsEmpty(Lookup(&corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{}}}, "status")) {
		t.Error("an empty slice counts as written")
	}
	if IsEmpty(Lookup(&corev1.Pod{Status: corev1.PodStatus{StartTime: &now}}, "status")) {
		t.Error("a time counts as empty")
	}
}
