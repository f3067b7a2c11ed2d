package causes

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

func terminating(items []item) []item {
	return slices.DeleteFunc(items, func(i item) bool { return i.GetDeletionTimestamp() == nil })
}

func describeRemaining(i item) string {
	state := "terminating"
	if i.GetDeletionTimestamp() == nil {
		state = "not deleted yet"
	}
	if finalizers := i.GetFinalizers(); len(finalizers) > 0 {
		state += ", held by finalizers " + strings.Join(finalizers, ", ")
	}
	return state
}

// explainRemaining returns the node of an object that should be gone.
func (s *search) explainRemaining(i item, depth int) *node {
	n := newNode(i)
	s.addHoldUps(n, i, depth)
	n.reason = text.Join("; ", describeRemaining(i), n.reason)
	if n.likeness != "" {
		n.likeness += describeRemaining(i)
	}
	if slices.Contains(i.GetFinalizers(), metav1.FinalizerDeleteDependents) {
		reason, blocking := s.blockingDependents(i.GetUID(), depth+1)
		n.reason = text.Join("; ", n.reason, reason)
		n.children = append(n.children, blocking...)
	}
	s.addWarnings(n)
	return n
}

func (s *search) explainAllRemaining(items []item, depth int) []*node {
	var nodes []*node
	for _, i := range items {
		if s.enter(i, depth) {
			nodes = append(nodes, s.explainRemaining(i, depth))
		}
	}
	return nodes
}

const noCollector = "no garbage collector may be running, as on envtest"

// blockingDependents returns those that the garbage collector waits for in a foreground deletion. It
// gives a reason if the collector has not done its part, which is to delete them and then let the owner go.
func (s *search) blockingDependents(owner types.UID, depth int) (reason string, _ []*node) {
	dependents := slices.DeleteFunc(s.dependents(owner, s.possibleDependents(s.namespace, true), ""), func(i item) bool {
		return !slices.ContainsFunc(i.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
			return ref.UID == owner && ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion
		})
	})
	switch {
	case len(dependents) == 0:
		reason = "no dependent that blocks it was found; " + noCollector
	case !slices.ContainsFunc(dependents, func(i item) bool { return i.GetDeletionTimestamp() != nil }):
		reason = "its dependents have not been deleted; " + noCollector
	}
	return reason, s.explainAllRemaining(dependents, depth)
}

// describeOwners says why the garbage collector has not deleted an object, which it does once all its owners are gone.
func (s *search) describeOwners(subject Subject) string {
	var gone []string
	for _, ref := range subject.Owners[:min(len(subject.Owners), maxSiblings)] {
		name := ref.Kind + " " + ref.Name
		kind := Kind{GroupVersionKind: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)}
		if kind.GroupKind() == (schema.GroupKind{Kind: "Secret"}) {
			return "it goes with its owner, " + name
		}
		owners := s.start(kind, query{namespace: subject.Namespace, fields: fields.OneTermEqualSelector(metav1.ObjectNameField, ref.Name).String()})()
		switch found := owners.find(func(obj object.Object) bool { return obj.GetName() == ref.Name && obj.GetUID() == ref.UID }); {
		case len(found) == 0 && owners.isWhole:
			gone = append(gone, "its owner, "+name+", is gone")
		case len(found) == 0:
			return "it goes with its owner, " + name + "; if that is gone, " + noCollector
		case slices.Contains(found[0].GetFinalizers(), metav1.FinalizerDeleteDependents) && found[0].GetDeletionTimestamp() != nil:
			gone = append(gone, "its owner, "+name+", is being deleted in the foreground")
		default:
			return "its owner, " + name + ", is still there: " + describeRemaining(found[0])
		}
	}
	return strings.Join(gone, "; ") + "; " + noCollector
}

// addHoldUps adds what an object's own kind holds up its deletion with, beside finalizers.
func (s *search) addHoldUps(n *node, i item, depth int) {
	if i.GetDeletionTimestamp() == nil {
		return
	}
	switch obj := i.Object.(type) {
	case *corev1.Pod:
		if grace := obj.DeletionGracePeriodSeconds; grace != nil && *grace > 0 && obj.Spec.NodeName != "" {
			n.reason = "the kubelet of node " + obj.Spec.NodeName + " has not confirmed that it has stopped"
			n.likeness = "kubelet"
		}
	case *corev1.PersistentVolumeClaim:
		n.reason, n.children = s.usersOf(obj)
	case *corev1.PersistentVolume:
		if claim := obj.Spec.ClaimRef; claim != nil && obj.Status.Phase == corev1.VolumeBound {
			n.reason = "still bound to claim " + claim.Namespace + "/" + claim.Name
		}
	case *corev1.Namespace:
		n.reason = describeNamespace(obj)
		n.children = s.contentOf(obj, depth)
	}
}

// usersOf returns the Pods for whose sake a claim is protected.
func (s *search) usersOf(claim *corev1.PersistentVolumeClaim) (reason string, users []*node) {
	if !slices.Contains(claim.Finalizers, "kubernetes.io/pvc-protection") {
		return "", nil
	}
	var nodes []*node
	pods := s.start(podKind, query{namespace: s.namespace})()
	for _, i := range pods.find(func(obj object.Object) bool {
		p := obj.(*corev1.Pod)
		return p.Namespace == claim.Namespace && p.Spec.NodeName != "" && slices.Contains(claimsOf(p), claim.Name)
	}, claim.Name, `"ephemeral":`) {
		n := newNode(i)
		n.reason = "still uses the claim"
		nodes = append(nodes, n)
	}
	if nodes == nil && pods.isWhole {
		return "no Pod uses it; the controller that releases a claim may not be running, as on envtest", nil
	}
	return "", nodes
}

// describeNamespace gives the namespace controller's own account, which covers every kind.
func describeNamespace(namespace *corev1.Namespace) string {
	if len(namespace.Status.Conditions) == 0 {
		return "the namespace controller has not reported on it, and may not be running, as on envtest"
	}
	var messages []string
	for _, c := range namespace.Status.Conditions {
		if c.Status == corev1.ConditionTrue {
			messages = append(messages, c.Message)
		}
	}
	return text.Join("; ", messages...)
}

func (s *search) contentOf(namespace *corev1.Namespace, depth int) []*node {
	defer func(outer string) { s.namespace = outer }(s.namespace)
	s.namespace = namespace.Name
	var content []item
	for l := range s.startAll(s.possibleDependents(s.namespace, true), query{namespace: s.namespace}) {
		content = append(content, l.all()...)
	}
	// The controller deletes Pods first, and the rest may only be waiting its turn.
	slices.SortStableFunc(content, func(a, b item) int {
		return trueFirst(a.GetDeletionTimestamp() != nil, b.GetDeletionTimestamp() != nil)
	})
	return s.explainAllRemaining(content, depth+1)
}
