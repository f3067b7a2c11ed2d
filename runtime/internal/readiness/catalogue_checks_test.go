package readiness

import (
	"reflect"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

type parentReference struct {
	Group       *string `json:"group,omitempty"`
	Kind        *string `json:"kind,omitempty"`
	Namespace   *string `json:"namespace,omitempty"`
	Name        string  `json:"name"`
	SectionName *string `json:"sectionName,omitempty"`
	Port        *int32  `json:"port,omitempty"`
}

// CommonRouteSpec is embedded, as it is in Gateway API.
type CommonRouteSpec struct {
	ParentRefs []parentReference `json:"parentRefs,omitempty"`
}

type typedRoute struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		CommonRouteSpec `json:",inline"`
	} `json:"spec"`
	Status struct {
		Parents []struct {
			ParentRef  parentReference    `json:"parentRef"`
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"parents"`
	} `json:"status"`
}

func (*typedRoute) DeepCopyObject() runtime.Object { panic("a rule has no need to copy") }

func TestARouteWaitsForEveryParentInItsSpec(t *testing.T) {
	report := func(ref, condition string) string {
		return "{parentRef: {" + ref + "}, conditions: [" + condition + "]},"
	}
	accepted := func(ref string) string { return report(ref, "Accepted=True@2") }
	for name, tc := range map[string]struct{ refs, parents, want, reason string }{
		"both":           {"{name: a}, {name: b}", accepted("name: b") + accepted("name: a"), "ready", ""},
		"one of two":     {"{name: a}, {name: b}", accepted("name: a"), "pending", "no entry for Gateway.gateway.networking.k8s.io web/b"},
		"one twice":      {"{name: a}, {name: b}", accepted("name: a") + accepted("name: a"), "pending", "web/b"},
		"defaults":       {"{name: a}", accepted("name: a, namespace: web, kind: Gateway, group: gateway.networking.k8s.io"), "ready", ""},
		"core group":     {"{name: a, group: ''}", accepted("name: a"), "pending", ""},
		"namespace":      {"{name: a, namespace: edge}", accepted("name: a"), "pending", ""},
		"section":        {"{name: a, sectionName: http}, {name: a, sectionName: tls}", accepted("name: a, sectionName: http"), "pending", "sectionName tls"},
		"port":           {"{name: a, port: 80}, {name: a, port: 443}", accepted("name: a, port: 80"), "pending", "port 443"},
		"port dropped":   {"{name: a, port: 80}", accepted("name: a"), "ready", ""},
		"ports dropped":  {"{name: a, port: 80}, {name: a, port: 443}", accepted("name: a") + report("name: a", "Accepted=False@2"), "pending", "Accepted is False"},
		"port added":     {"{name: a}", accepted("name: a, port: 80, sectionName: http"), "ready", ""},
		"other port":     {"{name: a, port: 80}", accepted("name: a, port: 443"), "pending", "no entry for Gateway.gateway.networking.k8s.io web/a port 80"},
		"exact first":    {"{name: a, port: 80}", report("name: a", "Accepted=True@1") + accepted("name: a, port: 80"), "ready", ""},
		"another's":      {"{name: a}, {name: a, port: 80}", accepted("name: a"), "pending", "port 80"},
		"core spelt out": {"{name: a, kind: Service, group: ''}", accepted("name: a, kind: Service, group: core"), "ready", ""},
		"stale":          {"{name: a}, {name: b}", accepted("name: a") + report("name: b", "Accepted=True@1"), "pending", "stale"},
		"former, stale":  {"{name: a}", accepted("name: a") + report("name: b", "Accepted=True@1"), "ready", ""},
		"former, failed": {"{name: a}", accepted("name: a") + report("name: b", "Accepted=False(IncompatibleFilters)@2"), "ready", ""},
		"only former":    {"", accepted("name: a"), "pending", ".spec.parentRefs is empty"},
		"failed":         {"{name: a}, {name: b}", report("name: a", "Accepted=False(IncompatibleFilters)@2"), "failed", "IncompatibleFilters"},
	} {
		t.Run(name, func(t *testing.T) {
			route := fromYAML(t, "{metadata: {namespace: web, generation: 2}, spec: {parentRefs: ["+tc.refs+"]}, status: {parents: ["+tc.parents+"]}}")
			before := route.DeepCopy()
			typed := &typedRoute{}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(route.Object, typed); err != nil {
				t.Fatal(err)
			}
			for _, obj := range []object.Object{route, typed} {
				got := Ready(schema.GroupKind{Group: "gateway.networking.k8s.io", Kind: "HTTPRoute"}, obj)
				if outcomeName(got) != tc.want || !strings.Contains(got.Reason, tc.reason) || !strings.Contains(got.Rule, "each of .spec.parentRefs") {
					t.Errorf("%T: got %s (%s) by %q, want %s (%s)", obj, outcomeName(got), got.Reason, got.Rule, tc.want, tc.reason)
				}
			}
			if !reflect.DeepEqual(route, before) {
				t.Error("the rule changed the object")
			}
		})
	}
}

// A stale status breaks no Stays and passes no negative, wherever the API keeps its generation.
func TestAStatusThatAnotherFieldShowsToBeOldIsStale(t *testing.T) {
	for kind, content := range map[string]string{
		"ExternalSecret.external-secrets.io": "status: {syncedResourceVersion: 1-af, conditions: [Ready=True(SecretSynced)]}",
		"Assign.mutations.gatekeeper.sh":     "status: {byPod: [{id: a, enforced: true, observedGeneration: 1}]}",
		"VirtualMachine.kubevirt.io":         "status: {observedGeneration: 1, desiredGeneration: 1, conditions: [Ready=True]}",
		"Application.argoproj.io":            "spec: {source: {path: b}}, status: {health: {status: Healthy}, sync: {status: Synced, comparedTo: {source: {path: a}}}}",
	} {
		obj := fromYAML(t, "{metadata: {generation: 2}, "+content+"}")
		if got := Ready(schema.ParseGroupKind(kind), obj); got.Doubt.Kind != verdict.StaleStatus {
			t.Errorf("%s: got %s (%s), want a stale status", kind, outcomeName(got), got.Reason)
		}
		if got := Ready(schema.ParseGroupKind(kind), status.AsItStands(obj)); !got.Holds() {
			t.Errorf("%s, as it stands: %s", kind, got.Reason)
		}
	}
}

func TestATypedObjectMayKeepItsGenerationInAnotherField(t *testing.T) {
	type virtualMachine struct {
		typedRoute `json:",inline"`
		Status     struct {
			ObservedGeneration int64              `json:"observedGeneration"`
			DesiredGeneration  int64              `json:"desiredGeneration"`
			Conditions         []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	vm := &virtualMachine{}
	vm.Generation = 11
	vm.Status.ObservedGeneration = 10
	vm.Status.DesiredGeneration = 11
	vm.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: metav1.ConditionTrue}}
	if got := Ready(schema.GroupKind{Group: "kubevirt.io", Kind: "VirtualMachine"}, vm); !got.Holds() {
		t.Error(got.Reason)
	}
}
