package docs_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/docs/waiters"
	"github.com/waiter-gen/waiter-gen/test/install/scratch"
	dbv1 "github.com/waiter-gen/waiter-gen/test/internal/sampleapi/v1"
)

func decode[T any](t *testing.T, source string) *T {
	t.Helper()
	obj := new(T)
	scratch.Must(t, yaml.UnmarshalStrict([]byte(source), obj))
	return obj
}

// stuckDatabase returns a Database, and a client that also has its StatefulSet and two Pods that crash.
func stuckDatabase(t *testing.T) (*dbv1.Database, client.Client) {
	db := decode[dbv1.Database](t, `
metadata: {namespace: shop, name: orders, uid: db, generation: 1}
status: {observedGeneration: 1, conditions: [{type: Available, status: "False", reason: NoQuorum, message: 1 of 3 members up}]}`)
	objects := []client.Object{db, decode[appsv1.StatefulSet](t, `
metadata: {namespace: shop, name: orders, uid: set, generation: 1, ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: orders, uid: db}]}
spec: {replicas: 3}
status: {observedGeneration: 1, replicas: 3, updatedReplicas: 3, readyReplicas: 1}`)}
	for i := 1; i <= 2; i++ {
		objects = append(objects, decode[corev1.Pod](t, fmt.Sprintf(`
metadata: {namespace: shop, name: orders-%d, uid: pod-%[1]d, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: orders, uid: set}]}
spec: {nodeName: node, containers: [{name: db}]}
status:
  phase: Running
  containerStatuses:
  - {name: db, restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}`, i)))
	}

	scheme, version := runtime.NewScheme(), schema.GroupVersion{Group: "example.com", Version: "v1"}
	scratch.Must(t, clientgoscheme.AddToScheme(scheme))
	scheme.AddKnownTypes(version, &dbv1.Database{}, &dbv1.DatabaseList{})
	metav1.AddToGroupVersion(scheme, version)
	return db, fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).Build()
}

// The clock and the client are fakes so that the text is the same on every run. test/e2e has such failures on real controllers.
func TestTheFailureShownIsWhatTheWaitPrints(t *testing.T) {
	var printed string
	synctest.Test(t, func(t *testing.T) {
		db, c := stuckDatabase(t)
		await := waiters.NewAwait(c, waiter.Options{Timeout: time.Minute})
		printed = fmt.Sprintln(await.Database(db).Until(t.Context(), waiters.DatabaseIsReady))
	})
	if !slices.Contains(scratch.Blocks(pages(t)["README.md"], "text"), printed) {
		t.Errorf("the README does not show:\n%s", printed)
	}
}
