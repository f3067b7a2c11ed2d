package waiter

import (
	"reflect"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
)

// StatusSummary holds the parts of a status that most kinds have in common.
type StatusSummary struct {
	// ObservedGeneration is zero if it is not set.
	ObservedGeneration int64
	Phase              string
	// Conditions need not have a LastTransitionTime.
	Conditions []metav1.Condition
}

// summarize reads the status of an object for which no code was generated.
func summarize(obj Object) StatusSummary {
	var status map[string]any
	if u, ok := obj.(runtime.Unstructured); ok {
		status, _ = u.UnstructuredContent()["status"].(map[string]any)
	} else if value := field.Lookup(obj, "status"); value.Kind() == reflect.Struct {
		// A status that cannot be serialised has nothing to tell.
		status, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(value.Addr().Interface())
	}
	summary := StatusSummary{ObservedGeneration: integer(status["observedGeneration"]), Phase: scalar(status["phase"])}
	conditions, _ := status["conditions"].([]any)
	for _, item := range conditions {
		if c, ok := item.(map[string]any); ok {
			summary.Conditions = append(summary.Conditions, metav1.Condition{
				Type:               scalar(c["type"]),
				Status:             metav1.ConditionStatus(scalar(c["status"])),
				Reason:             scalar(c["reason"]),
				Message:            scalar(c["message"]),
				ObservedGeneration: integer(c["observedGeneration"]),
			})
		}
	}
	return summary
}

func scalar(value any) string {
	text, _ := field.Scalar(reflect.ValueOf(value))
	return text
}

// integer also reads a string, which is how protobuf's JSON spells an int64.
func integer(value any) int64 {
	n, _ := strconv.ParseFloat(scalar(value), 64)
	return int64(n)
}

// builtinGroups maps folders of Kubernetes' own modules to those groups that have readiness rules.
var builtinGroups = map[string]string{
	"k8s.io/api/apps":       "apps",
	"k8s.io/api/batch":      "batch",
	"k8s.io/api/core":       "",
	"k8s.io/api/extensions": "extensions",
	"k8s.io/api/networking": "networking.k8s.io",
	"k8s.io/api/policy":     "policy",
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions": "apiextensions.k8s.io",
}

// kindOf is the best that can be said without generated code, since typed clients blank TypeMeta.
// Where the group cannot be told, neither is the version, which sets it apart from the core group.
func kindOf(obj Object) schema.GroupVersionKind {
	gvk := obj.GetObjectKind().GroupVersionKind()
	if _, ok := obj.(runtime.Unstructured); ok || gvk.Kind != "" {
		return gvk
	}
	goType := reflect.TypeOf(obj).Elem()
	slash := strings.LastIndex(goType.PkgPath(), "/")
	if group, ok := builtinGroups[goType.PkgPath()[:max(slash, 0)]]; ok {
		gvk.Group, gvk.Version = group, goType.PkgPath()[slash+1:]
	}
	gvk.Kind = goType.Name()
	return gvk
}

// hasNoStatus reports whether obj is of a kind without a status. An unstructured custom resource
// that lacks one may just not have been reconciled yet.
func hasNoStatus(obj Object) bool {
	if _, ok := obj.(runtime.Unstructured); !ok {
		return !field.Exists(obj, "status")
	}
	return statusless[kindOf(obj).GroupKind().String()]
}

var statusless = func() map[string]bool {
	kinds := map[string]bool{}
	for group, names := range map[string]string{
		"":                              "ConfigMap Endpoints Event LimitRange PodTemplate Secret ServiceAccount",
		".admissionregistration.k8s.io": "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration",
		".apps":                         "ControllerRevision",
		".certificates.k8s.io":          "ClusterTrustBundle",
		".coordination.k8s.io":          "Lease LeaseCandidate",
		".discovery.k8s.io":             "EndpointSlice",
		".events.k8s.io":                "Event",
		".networking.k8s.io":            "IPAddress IngressClass NetworkPolicy",
		".node.k8s.io":                  "RuntimeClass",
		".rbac.authorization.k8s.io":    "ClusterRole ClusterRoleBinding Role RoleBinding",
		".resource.k8s.io":              "DeviceClass ResourceClaimTemplate ResourceSlice",
		".scheduling.k8s.io":            "PriorityClass",
		".storage.k8s.io":               "CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttributesClass",
	} {
		for name := range strings.FieldsSeq(names) {
			kinds[name+group] = true
		}
	}
	return kinds
}()

func isSecret(obj Object) bool {
	gvk := kindOf(obj)
	return gvk.Kind == "Secret" && gvk.Group == ""
}
