package causes

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// coreNames has the core API's names for the fields of an Event of events.k8s.io.
var coreNames = map[string]string{
	"regarding": "involvedObject", "note": "message", "reportingController": "reportingComponent",
	"deprecatedCount": "count", "deprecatedSource": "source", "deprecatedFirstTimestamp": "firstTimestamp", "deprecatedLastTimestamp": "lastTimestamp",
}

// ReadEvent reads an Event of either API. With an error, it returns what it could read.
func ReadEvent(obj *unstructured.Unstructured) (*corev1.Event, error) {
	content := map[string]any{}
	for key, value := range obj.Object {
		content[cmp.Or(coreNames[key], key)] = value
	}
	event := &corev1.Event{}
	return event, runtime.DefaultUnstructuredConverter.FromUnstructured(content, event)
}

// UIDsInEvents returns the UIDs by which Events refer to an object. The kubelet gives a Node's name as its UID.
func UIDsInEvents(kind, namespace, name string, uid types.UID) []types.UID {
	if kind == "Node" && namespace == "" {
		return []types.UID{uid, types.UID(name)}
	}
	return []types.UID{uid}
}

// LastSeen allows for both generations of the Event API.
func LastSeen(event *corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	case !event.EventTime.IsZero():
		return event.EventTime.Time
	default:
		return event.CreationTimestamp.Time
	}
}
