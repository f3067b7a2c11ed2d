package status

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestChangedFields(t *testing.T) {
	version := func(kind string, status map[string]any) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": kind, "status": status}}
	}
	before := map[string]any{"phase": "A", "gone": "x", "same": true, "list": []any{"a"}, "sync": map[string]any{"count": int64(1)}}
	after := map[string]any{"phase": "B", "ready": true, "same": true, "list": []any{"a", "b"}, "sync": map[string]any{"count": int64(2)}}
	want := []string{"status.gone unset", "status.list changed", "status.ready true", "status.sync.count 2"}
	if got := ChangedFields(version("Thing", before), version("Thing", after)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := ChangedFields(version("Secret", before), version("Secret", after)); got != nil {
		t.Errorf("got %q for a Secret", got)
	}
}
