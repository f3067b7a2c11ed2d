package causes

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

var (
	podKind        = namespaced(corev1.SchemeGroupVersion, "Pod")
	claimKind      = namespaced(corev1.SchemeGroupVersion, "PersistentVolumeClaim")
	eventKind      = namespaced(corev1.SchemeGroupVersion, "Event")
	replicaSetKind = namespaced(appsv1.SchemeGroupVersion, "ReplicaSet")
	jobKind        = namespaced(batchv1.SchemeGroupVersion, "Job")
	namespaceKind  = Kind{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Namespace")}
	volumeKind     = Kind{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("PersistentVolume")}
)

func namespaced(version schema.GroupVersion, kind string) Kind {
	return Kind{GroupVersionKind: version.WithKind(kind), Namespaced: true}
}

// workload is a kind that every search follows.
type workload struct {
	Kind
	goType reflect.Type
	// creates is the kind that its controller makes, if any.
	creates []Kind
}

var workloads = []workload{
	{namespaced(appsv1.SchemeGroupVersion, "Deployment"), reflect.TypeFor[*appsv1.Deployment](), []Kind{replicaSetKind}},
	{namespaced(appsv1.SchemeGroupVersion, "StatefulSet"), reflect.TypeFor[*appsv1.StatefulSet](), []Kind{podKind}},
	{namespaced(appsv1.SchemeGroupVersion, "DaemonSet"), reflect.TypeFor[*appsv1.DaemonSet](), []Kind{podKind}},
	{namespaced(batchv1.SchemeGroupVersion, "CronJob"), reflect.TypeFor[*batchv1.CronJob](), []Kind{jobKind}},
	{namespaced(corev1.SchemeGroupVersion, "ReplicationController"), reflect.TypeFor[*corev1.ReplicationController](), []Kind{podKind}},
	{replicaSetKind, reflect.TypeFor[*appsv1.ReplicaSet](), []Kind{podKind}},
	{jobKind, reflect.TypeFor[*batchv1.Job](), []Kind{podKind}},
	{podKind, reflect.TypeFor[*corev1.Pod](), nil},
	{claimKind, reflect.TypeFor[*corev1.PersistentVolumeClaim](), nil},
}

func workloadOf(kind schema.GroupKind) *workload {
	for i := range workloads {
		if workloads[i].GroupKind() == kind {
			return &workloads[i]
		}
	}
	return nil
}

// goTypeOf returns the type that the search needs a kind in, or nil if any will do.
func goTypeOf(kind schema.GroupKind) reflect.Type {
	switch w := workloadOf(kind); {
	case w != nil:
		return w.goType
	case kind == eventKind.GroupKind():
		return reflect.TypeFor[*corev1.Event]()
	case kind == namespaceKind.GroupKind():
		return reflect.TypeFor[*corev1.Namespace]()
	case kind == volumeKind.GroupKind():
		return reflect.TypeFor[*corev1.PersistentVolume]()
	default:
		return nil
	}
}

// possibleDependents returns the kinds that an owner in that namespace may have below it.
func (s *search) possibleDependents(namespace string, deleting bool) []Kind {
	var others []Kind
	for _, k := range s.cluster.Kinds {
		switch kind := k.GroupKind(); {
		case workloadOf(kind) != nil, namespace != "" && !k.Namespaced:
		case kind == schema.GroupKind{Kind: "Secret"}: // What is never read cannot leak.
		case kind == schema.GroupKind{Kind: "ConfigMap"} && !deleting: // It is large, and always ready.
		case kind.Kind == "Event" && source.IsBuiltIn(kind.Group):
		default:
			others = append(others, k)
		}
	}
	// An operator's own kinds are the last to be left out.
	slices.SortFunc(others, func(a, b Kind) int {
		return cmp.Or(trueFirst(!source.IsBuiltIn(a.Group), !source.IsBuiltIn(b.Group)),
			cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Version, b.Version))
	})
	others = slices.CompactFunc(others, func(a, b Kind) bool { return a.GroupKind() == b.GroupKind() })
	if len(others) > maxOtherKinds {
		s.Note(strconv.Itoa(len(others)-maxOtherKinds)+" more kinds", errTooMany)
		others = others[:maxOtherKinds]
	}
	var kinds []Kind
	for _, w := range workloads {
		if w.Kind.Kind != podKind.Kind {
			kinds = append(kinds, w.Kind)
		}
	}
	return append(append(kinds, others...), podKind) // There may be far more of those than of the rest.
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

// selectorOf returns the labels that everything below a workload has, or "" if there are none.
func selectorOf(obj object.Object) string {
	var selector *metav1.LabelSelector
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		selector = obj.Spec.Selector
	case *appsv1.StatefulSet:
		selector = obj.Spec.Selector
	case *appsv1.DaemonSet:
		selector = obj.Spec.Selector
	case *appsv1.ReplicaSet:
		selector = obj.Spec.Selector
	case *batchv1.Job:
		selector = obj.Spec.Selector
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return ""
	}
	return parsed.String()
}

// byRevision splits an owner's dependents into those of its current revision, and older ones that may
// still stand in the way of it.
func byRevision(owner object.Object, dependents []item) (current, older []item) {
	if len(dependents) == 0 {
		return nil, nil
	}
	isCurrent := func(item) bool { return true }
	switch owner := owner.(type) {
	case *appsv1.Deployment:
		revision := func(i item) int {
			n, _ := strconv.Atoi(i.GetAnnotations()["deployment.kubernetes.io/revision"])
			return n
		}
		newest := revision(slices.MaxFunc(dependents, func(a, b item) int { return cmp.Compare(revision(a), revision(b)) }))
		isCurrent = func(i item) bool { return revision(i) == newest }
	case *appsv1.StatefulSet:
		isCurrent = func(i item) bool {
			return i.GetLabels()[appsv1.ControllerRevisionHashLabelKey] == owner.Status.UpdateRevision
		}
	case *appsv1.DaemonSet:
		isCurrent = func(i item) bool {
			return i.GetLabels()["pod-template-generation"] == owner.Annotations[appsv1.DeprecatedTemplateGeneration]
		}
	case *batchv1.CronJob:
		return []item{slices.MaxFunc(dependents, func(a, b item) int {
			return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
		})}, nil
	}
	for _, dependent := range dependents {
		if isCurrent(dependent) {
			current = append(current, dependent)
		} else {
			older = append(older, dependent)
		}
	}
	return current, older
}
