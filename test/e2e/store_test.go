package e2e

import (
	"context"
	"strconv"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

// Most tests use StatefulSets, which have a generation, conditions and a Ready rule, and no
// controller here. An annotation numbers the steps that a test takes an object through.
type (
	set     = *appsv1.StatefulSet
	setList = *appsv1.StatefulSetList
)

const (
	stepKey   = "example.com/step"
	finalizer = "example.com/hold"
)

var (
	setResource = appsv1.SchemeGroupVersion.WithResource("statefulsets")
	inTeam      = waiter.Selector{Labels: "team=red"}
)

func stepOf(obj metav1.Object) string { return obj.GetAnnotations()[stepKey] }

// version gives "a@1" for object a at step 1.
func version(obj metav1.Object) string { return obj.GetName() + "@" + stepOf(obj) }

// at holds at the step, and otherwise says "saw a@1".
func at[T waiter.Object](want int) waiter.Condition[T] {
	return func(obj T) (bool, error) {
		if stepOf(obj) != strconv.Itoa(want) {
			return false, waiter.Pending("saw %s", version(obj))
		}
		return true, nil
	}
}

type edit = func(set)

func step(n int) edit {
	return func(s set) { metav1.SetMetaDataAnnotation(&s.ObjectMeta, stepKey, strconv.Itoa(n)) }
}

func joinTeam(s set)  { s.Labels = map[string]string{"team": "red"} }
func leaveTeam(s set) { s.Labels = nil }
func hold(s set)      { s.Finalizers = []string{finalizer} }
func release(s set)   { s.Finalizers = nil }

// withUID and newGeneration do for a fake what a server does by itself.
func withUID(s set) { s.UID = uuid.NewUUID() }

func newGeneration(s set) {
	s.Spec.MinReadySeconds++
	s.Generation++
}

func unready(s set) {
	s.Status = appsv1.StatefulSetStatus{ObservedGeneration: s.Generation, Replicas: 1, CurrentReplicas: 1, UpdatedReplicas: 1}
}

func ready(s set) {
	unready(s)
	s.Status.ReadyReplicas, s.Status.AvailableReplicas = 1, 1
}

func stalled(s set) {
	unready(s)
	s.Status.Conditions = []appsv1.StatefulSetCondition{
		{Type: "Stalled", Status: corev1.ConditionTrue, Reason: "NoDisk", Message: "the volume is gone"},
	}
}

// Fragments of what the Ready rule says of those.
const (
	saysUnready = "0 of 1 replicas ready"
	saysStalled = "NoDisk: the volume is gone"
)

// setWriter is the part of a typed client that a store needs.
type setWriter interface {
	Get(context.Context, string, metav1.GetOptions) (set, error)
	Create(context.Context, set, metav1.CreateOptions) (set, error)
	Update(context.Context, set, metav1.UpdateOptions) (set, error)
	UpdateStatus(context.Context, set, metav1.UpdateOptions) (set, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
}

// store makes a test's writes to one namespace.
type store struct {
	t         *testing.T
	namespace string
	writer    setWriter
	// written, if set, is called after each write.
	written func(name string)
}

func (p *plane) namespace(t *testing.T) string {
	t.Helper()
	created, err := p.admin.CoreV1().Namespaces().Create(t.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}, metav1.CreateOptions{})
	must(t, err)
	return created.Name
}

func (p *plane) store(t *testing.T) *store {
	t.Helper()
	namespace := p.namespace(t)
	return &store{t: t, namespace: namespace, writer: p.admin.AppsV1().StatefulSets(namespace)}
}

func podTemplate(app string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": app}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "example.com/app:1"}}},
	}
}

// create makes an object at step 1, with no status.
func (s *store) create(name string, edits ...edit) set {
	s.t.Helper()
	template := podTemplate(name)
	obj := &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name, Generation: 1},
		Spec:       appsv1.StatefulSetSpec{Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template},
	}
	step(1)(obj)
	obj, err := s.writer.Create(s.t.Context(), apply(obj, edits), metav1.CreateOptions{})
	s.finish(name, err)
	return obj
}

func (s *store) update(name string, edits ...edit) set {
	s.t.Helper()
	obj, err := s.writer.Update(s.t.Context(), apply(s.get(name), edits), metav1.UpdateOptions{})
	s.finish(name, err)
	return obj
}

func (s *store) setStatus(name string, status edit) {
	s.t.Helper()
	_, err := s.writer.UpdateStatus(s.t.Context(), apply(s.get(name), []edit{status}), metav1.UpdateOptions{})
	s.finish(name, err)
}

func (s *store) delete(name string) {
	s.t.Helper()
	s.finish(name, s.writer.Delete(s.t.Context(), name, metav1.DeleteOptions{}))
}

func (s *store) get(name string) set {
	s.t.Helper()
	obj, err := s.writer.Get(s.t.Context(), name, metav1.GetOptions{})
	must(s.t, err)
	return obj
}

func (s *store) finish(name string, err error) {
	s.t.Helper()
	must(s.t, err)
	if s.written != nil {
		s.written(name)
	}
}

func apply(obj set, edits []edit) set {
	for _, edit := range edits {
		edit(obj)
	}
	return obj
}
