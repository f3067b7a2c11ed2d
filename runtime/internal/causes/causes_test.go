package causes

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

type cause struct {
	Kind, Namespace, Name string
	Count                 int
	Reason                string
	Events, Log           []string
	Children              []cause
	Container             string
}

func holding(objects ...runtime.Object) Cluster {
	return Cluster{List: func(_ context.Context, kind schema.GroupVersionKind, _ string, _ metav1.ListOptions) (runtime.Object, error) {
		list := &metav1.List{}
		for _, obj := range objects {
			if reflect.TypeOf(obj).Elem().Name() == kind.Kind {
				list.Items = append(list.Items, runtime.RawExtension{Object: obj})
			}
		}
		return list, nil
	}}
}

func outline(tree []cause) string {
	var lines []string
	for _, c := range tree {
		lines = append(lines, fmt.Sprintf("%s %s: %s %v [%s]", c.Kind, c.Name, c.Reason, c.Events, outline(c.Children)))
	}
	return strings.Join(lines, "; ")
}

func wantCauses(t *testing.T, cluster Cluster, subject Subject, want string) {
	t.Helper()
	tree, unread := Find[cause](t.Context(), cluster, []Subject{subject}, true)
	if got := outline(tree); got != want || unread != "" {
		t.Errorf("got %q with %q unread, want %q", got, unread, want)
	}
}

var database = Subject{Kind: "Database", Namespace: "default", Name: "db", UID: "database"}

func ownedBy(owner types.UID, name string, uid types.UID) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "default", Name: name, UID: uid, OwnerReferences: []metav1.OwnerReference{{UID: owner}}}
}

func warning(about types.UID) *corev1.Event {
	return &corev1.Event{InvolvedObject: corev1.ObjectReference{UID: about}, Type: corev1.EventTypeWarning, Reason: "Rebooted", Message: "just now"}
}

func TestAReadyRuleThatPanicsIsAReason(t *testing.T) {
	cluster := holding(&corev1.Service{ObjectMeta: ownedBy(database.UID, "front", "front")})
	kind := namespaced(corev1.SchemeGroupVersion, "Service")
	kind.Ready = func(object.Object) verdict.Verdict { panic("boom") }
	cluster.Kinds = []Kind{kind}
	wantCauses(t, cluster, database, "Service front: its Ready rule panicked: boom [] []")
}

func TestANodesEventsAreNotThoseOfItsNamesake(t *testing.T) {
	cluster := holding(warning("db"))
	wantCauses(t, cluster, database, "")
	wantCauses(t, cluster, Subject{Kind: "Node", Name: "db", UID: "node"}, "Node db:  [Warning Rebooted: just now] []")
}

// A fake client gives an object no UID.
func TestObjectsWithoutAUIDAreNotTakenForOneAnother(t *testing.T) {
	done := &corev1.Pod{ObjectMeta: ownedBy(database.UID, "a", ""), Status: corev1.PodStatus{Phase: corev1.PodSucceeded}}
	stuck := &corev1.Pod{ObjectMeta: ownedBy(database.UID, "b", ""), Status: corev1.PodStatus{Phase: corev1.PodFailed}}
	wantCauses(t, holding(done, stuck, warning("")), database, "Pod b: phase is Failed [] []")
}

func TestAProtectedClaimNamesThePodsThatUseIt(t *testing.T) {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{
		Namespace: "default", Name: "data", UID: "claim", DeletionTimestamp: &metav1.Time{}, Finalizers: []string{"kubernetes.io/pvc-protection"},
	}}
	pod := func(name, node, claim string) *corev1.Pod {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
		return &corev1.Pod{ObjectMeta: ownedBy("", name, types.UID(name)), Spec: corev1.PodSpec{NodeName: node, Volumes: []corev1.Volume{{VolumeSource: source}}}}
	}
	wantCauses(t, holding(claim, pod("a", "", "data"), pod("b", "node", "other"), pod("c", "node", "data")),
		Subject{Kind: claimKind.Kind, Namespace: "default", Name: "data", UID: "claim", Terminating: true}, "Pod c: still uses the claim [] []")
}
