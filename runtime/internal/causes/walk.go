package causes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/readiness"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// node is an object that is part of the explanation.
type node struct {
	kind, namespace, name string
	uid                   types.UID
	reason                string
	// likeness stands in for reason when like objects are counted together, if it is set.
	likeness string
	events   []*corev1.Event
	children []*node
	standing standing
	// count is how many like objects it stands for.
	count int
	// failed is the container whose log may say more.
	failed *Container
	log    []string
}

// standing is how likely an object is to be the cause, from the most to the least.
type standing int

const (
	// troubled is an object with something known to be wrong, and dead a Pod of that sort that has ended.
	troubled standing = iota - 2
	dead
	// waiting is often only for one of the others.
	waiting
	// untouched is an object that no controller has reported on.
	untouched
	// replaced is a Pod that has ended, and that its owner no longer counts.
	replaced
)

func newNode(i item) *node {
	return &node{kind: i.kind.Kind, namespace: i.GetNamespace(), name: i.GetName(), uid: i.GetUID(), count: 1}
}

type search struct {
	*reader
	// alone says that there is one subject, so that Lists can be narrowed to it.
	alone bool
	// namespace is that of the subject at hand. Below a cluster-scoped one, each List covers all.
	namespace string
	// labels is a selector for all that the workload at hand makes, and narrowed counts the workloads that have had one.
	labels   string
	narrowed int
	// unread holds the nodes whose Events were not in the namespace's first page of Warnings.
	unread map[*node]bool
	// seen ends a cycle of owner references, and shows an object with two owners once.
	seen map[types.UID]bool
}

// ownsNothing has the cluster-scoped kinds that are not worth a List of every Pod in the cluster.
var ownsNothing = []string{"Namespace", "Node", "PersistentVolume", "CustomResourceDefinition", "APIService"}

func (s *search) explainSubject(subject Subject) *node {
	n := &node{kind: subject.Kind, namespace: subject.Namespace, name: subject.Name, uid: subject.UID, count: 1}
	s.seen[subject.UID] = true
	s.namespace = subject.Namespace
	warnings := s.startWarnings(subject) // So that a slow List of Pods does not use up its time.
	i, known := s.reread(subject)
	switch {
	case subject.Terminating && slices.Contains(subject.Finalizers, metav1.FinalizerDeleteDependents):
		n.reason, n.children = s.blockingDependents(subject.UID, 1)
	case subject.Terminating && slices.Contains(subject.Finalizers, metav1.FinalizerOrphanDependents):
		n.reason = "it waits for its dependents to be orphaned; " + noCollector
	case !subject.Terminating && len(subject.Owners) > 0:
		n.reason, n.children = s.describeOwners(subject)
	case !known && subject.Namespace == "" && slices.Contains(ownsNothing, subject.Kind):
	case !known && subject.Terminating:
		// An operator's finalizer often waits for what the operator has deleted.
		n.children = s.explainDependents(subject.UID, true, 1)
	case !known:
		n.children = s.explainDependents(subject.UID, false, 1)
	case subject.Terminating:
		s.addHoldUps(n, i, 0)
	default:
		s.explainUnready(n, i, 0)
	}
	if n.events == nil {
		n.events = recent(warnings().eventsAbout(n), n.reason, false)
		s.noteUnread(n, warnings())
	}
	return n
}

// reread returns the subject itself, if it is of a kind that the search knows. The UID tells a Job
// from another group's kind of that name.
func (s *search) reread(subject Subject) (item, bool) {
	var kind Kind
	at := slices.IndexFunc(workloads, func(w workload) bool { return w.Kind.Kind == subject.Kind })
	switch {
	case at >= 0 && subject.Namespace != "":
		kind = workloads[at].Kind
	case subject.Kind == namespaceKind.Kind && subject.Namespace == "" && subject.Terminating:
		kind = namespaceKind
	case subject.Kind == volumeKind.Kind && subject.Namespace == "" && subject.Terminating:
		kind = volumeKind
	default:
		return item{}, false
	}
	q := query{namespace: subject.Namespace}
	if s.alone {
		q.fields = fields.OneTermEqualSelector(metav1.ObjectNameField, subject.Name).String()
	}
	i, found := s.start(kind, q)().named(types.NamespacedName{Namespace: subject.Namespace, Name: subject.Name})
	return i, found && i.GetUID() == subject.UID
}

func ownersOf(obj object.Object) []types.UID {
	if event, ok := obj.(*corev1.Event); ok {
		return []types.UID{event.InvolvedObject.UID}
	}
	var owners []types.UID
	for _, owner := range obj.GetOwnerReferences() {
		owners = append(owners, owner.UID)
	}
	return owners
}

func (s *search) dependents(owner types.UID, kinds []Kind, labels string) []item {
	var dependents []item
	for l := range s.startAll(kinds, query{namespace: s.namespace, labels: labels}) {
		dependents = append(dependents, l.ownedBy(owner)...)
	}
	return dependents
}

// explainDependents is for an owner that may have any kind below it. It follows each kind as its List comes
// in, so that a long one of Pods does not use up the time of the others.
func (s *search) explainDependents(owner types.UID, onlyTerminating bool, depth int) []*node {
	var nodes []*node
	for l := range s.startAll(s.possibleDependents(s.namespace, onlyTerminating), query{namespace: s.namespace}) {
		dependents := l.ownedBy(owner)
		if onlyTerminating {
			dependents = terminating(dependents)
		}
		nodes = append(nodes, s.explainAll(dependents, depth)...)
	}
	return nodes
}

func isReady(i item) (v verdict.Verdict) {
	defer func() {
		// The wait never asked about this object, and its error must survive the answer.
		if r := recover(); r != nil {
			v = verdict.CannotEvaluate("its Ready rule panicked: %v", r)
		}
	}()
	if i.kind.Ready != nil {
		return i.kind.Ready(i.Object)
	}
	return readiness.Ready(i.kind.GroupKind(), i.Object)
}

// enter reports whether an object is new to the search and within its depth. One without a UID, as in a
// fake client, has no dependents, and so is part of no cycle.
func (s *search) enter(i item, depth int) bool {
	if depth > maxDepth || s.seen[i.GetUID()] {
		return false
	}
	s.seen[i.GetUID()] = i.GetUID() != ""
	return true
}

// explainAll returns a node for each of the items that is not ready.
func (s *search) explainAll(items []item, depth int) []*node {
	var nodes []*node
	for _, i := range items {
		if !s.enter(i, depth) {
			continue
		}
		if n := s.explain(i, depth); n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (s *search) explain(i item, depth int) *node {
	if i.GetDeletionTimestamp() != nil {
		return s.explainRemaining(i, depth)
	}
	n := newNode(i)
	switch v := isReady(i); {
	case !v.Holds():
		n.reason = v.Reason
		s.explainUnready(n, i, depth)
		if n.events == nil {
			s.addWarnings(n)
		}
		return n
	case i.kind.GroupKind() == replicaSetKind.GroupKind():
		// It does not count its terminating Pods, but a Deployment that recreates waits for them.
		n.children = s.explainAll(terminating(s.dependents(i.GetUID(), []Kind{podKind}, s.labelsBelow(i))), depth+1)
	case i.kind.Kind == "CronJob" && workloadOf(i.kind.GroupKind()) != nil: // Its rule does not look at its Jobs.
		s.explainUnready(n, i, depth)
	}
	if n.children == nil {
		return nil
	}
	return n
}

// labelsBelow returns a selector for what a workload has made. Each one costs a List, so after the first
// few the whole namespace is listed once.
func (s *search) labelsBelow(i item) string {
	if s.labels == "" && s.alone && s.narrowed < maxSiblings {
		s.narrowed++
		return selectorOf(i.Object)
	}
	return s.labels
}

// explainUnready adds what lies below an object, and a better reason where there is one.
func (s *search) explainUnready(n *node, i item, depth int) {
	switch obj := i.Object.(type) {
	case *corev1.Pod:
		s.explainPod(n, obj)
		return
	case *corev1.PersistentVolumeClaim:
		if s.explainClaim(n, obj); obj.Status.Phase != corev1.ClaimBound && obj.Spec.VolumeName == "" {
			n.standing = untouched // Its controller would have recorded an Event.
		}
		return
	}
	if isUntouched(i) {
		n.standing = untouched
	}
	w := workloadOf(i.kind.GroupKind())
	if w == nil {
		n.children = s.explainDependents(i.GetUID(), false, depth+1)
		return
	}
	if n.standing == untouched {
		n.reason = noStatus
	}
	defer func(outer string) { s.labels = outer }(s.labels)
	s.labels = s.labelsBelow(i)
	current, older := byRevision(i.Object, s.dependents(i.GetUID(), w.creates, s.labels))
	n.children = s.explainAll(current, depth+1)
	if !slices.ContainsFunc(n.children, func(child *node) bool { return child.standing != replaced }) {
		// A StatefulSet, for one, replaces no Pod while an old one is not ready.
		n.children = append(n.children, s.explainAll(older, depth+1)...)
	}
}
