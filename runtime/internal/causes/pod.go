package causes

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/pod"
)

func (s *search) explainPod(n *node, p *corev1.Pod) {
	trouble := pod.Describe(p, false)
	n.reason = cmp.Or(trouble.Text, n.reason)
	n.likeness = trouble.Likeness
	if trouble.Culprit != "" {
		n.failed = &Container{Namespace: p.Namespace, Pod: p.Name, Name: trouble.Culprit, Previous: trouble.Previous}
	}
	n.children = s.unboundClaims(p)
	switch owner := metav1.GetControllerOfNoCopy(p); {
	case p.Status.Phase == corev1.PodFailed && owner != nil && (owner.Kind == replicaSetKind.Kind || owner.Kind == "ReplicationController"):
		n.standing = replaced
	case p.Status.Phase == corev1.PodFailed:
		n.standing = dead
	case trouble.IsUntouched:
		n.standing = untouched
	case !trouble.IsWaiting:
		n.standing = troubled
	}
}

func claimsOf(p *corev1.Pod) []string {
	var names []string
	for _, volume := range p.Spec.Volumes {
		switch {
		case volume.PersistentVolumeClaim != nil:
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			names = append(names, p.Name+"-"+volume.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// unboundClaims returns the claims that keep a Pod from starting.
func (s *search) unboundClaims(p *corev1.Pod) []*node {
	if p.Status.Phase != corev1.PodPending && p.Status.Phase != "" {
		return nil
	}
	var nodes []*node
	for _, name := range claimsOf(p) {
		claims := s.start(claimKind, query{namespace: s.namespace})()
		n := &node{kind: claimKind.Kind, namespace: p.Namespace, name: name, count: 1}
		switch i, found := claims.named(types.NamespacedName{Namespace: p.Namespace, Name: name}); {
		case !found && !claims.isWhole:
		case !found:
			n.reason = "does not exist"
		case i.GetDeletionTimestamp() != nil:
			n.reason = describeRemaining(i)
		default:
			s.explainClaim(n, i.Object.(*corev1.PersistentVolumeClaim))
		}
		if n.reason != "" {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (s *search) explainClaim(n *node, claim *corev1.PersistentVolumeClaim) {
	if claim.Status.Phase == corev1.ClaimBound {
		return
	}
	n.reason = string(cmp.Or(claim.Status.Phase, corev1.ClaimPending))
	if class := claim.Spec.StorageClassName; class != nil && *class != "" {
		n.reason += fmt.Sprintf(", of StorageClass %q", *class)
	}
	// That it waits for a consumer, a provisioner or a volume is said only in a Normal Event.
	events := s.start(eventKind, query{namespace: s.namespace, fields: "involvedObject.kind=" + claimKind.Kind, limit: maxEventsListed})()
	n.events = recent(events.ownedBy(claim.UID), "", true)
}

// addLogs fetches the log tails of the first few Pods that are shown.
func (s *search) addLogs(roots []*node) {
	if s.cluster.LogTail == nil {
		return
	}
	var pods []*node
	var tails []func() ([]string, error)
	var visit func([]*node)
	visit = func(nodes []*node) {
		for _, n := range nodes {
			if n.failed != nil && len(pods) < maxLogs && (n.standing != replaced || len(pods) == 0) {
				pods = append(pods, n)
				tails = append(tails, inBackground(s.ctx, func() ([]string, error) { return s.cluster.LogTail(s.ctx, *n.failed) }))
			}
			visit(n.children)
		}
	}
	visit(roots)
	for i, n := range pods {
		var err error
		if n.log, err = tails[i](); err != nil {
			s.Note("the log of "+n.name, err)
		}
	}
}
