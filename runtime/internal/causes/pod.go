package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

// describePod says what is wrong with a Pod, if its status tells, and which container's log may say more.
func describePod(pod *corev1.Pod) (reason string, failed *Container) {
	if pod.Status.Phase == corev1.PodSucceeded {
		return "", nil
	}
	var problems []string
	if pod.Status.Phase == corev1.PodFailed {
		problems = append(problems, "failed"+status.Detail(pod.Status.Reason, pod.Status.Message))
	}
	for _, c := range pod.Status.Conditions {
		switch {
		case c.Type != corev1.PodScheduled || c.Status != corev1.ConditionFalse:
		case c.Reason == corev1.PodReasonUnschedulable:
			problems = append(problems, "unschedulable"+status.Detail("", c.Message))
		default:
			problems = append(problems, "not scheduled"+status.Detail(c.Reason, c.Message))
		}
	}
	for i, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		isInit := i < len(pod.Status.InitContainerStatuses)
		problem := describeContainer(specOf(pod, c.Name), c, isInit)
		if problem == "" {
			continue
		}
		role := "container "
		if isInit {
			role = "init container "
		}
		problems = append(problems, role+c.Name+" "+problem)
		if hasRun := c.State.Waiting == nil || c.LastTerminationState.Terminated != nil; hasRun && failed == nil {
			previous := c.State.Terminated == nil && c.LastTerminationState.Terminated != nil
			failed = &Container{Namespace: pod.Namespace, Pod: pod.Name, Name: c.Name, Previous: previous}
		}
	}
	switch {
	case problems != nil, pod.Status.Phase == corev1.PodRunning:
		return strings.Join(problems, "; "), failed
	case pod.Spec.NodeName == "":
		return "not scheduled to a node yet", nil
	default:
		return "scheduled, but not started by the kubelet yet", nil
	}
}

func specOf(pod *corev1.Pod, name string) *corev1.Container {
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			if containers[i].Name == name {
				return &containers[i]
			}
		}
	}
	return &corev1.Container{}
}

// describeContainer returns "" for a container that is well, or that merely waits for an init container.
func describeContainer(spec *corev1.Container, c corev1.ContainerStatus, isInit bool) string {
	var state string
	switch waiting, exit := c.State.Waiting, c.State.Terminated; {
	case exit != nil && exit.ExitCode == 0 && (isInit || c.RestartCount == 0):
		return ""
	case exit != nil:
		return text.Join(", ", "exited with "+describeExit(spec, exit), restarts(c))
	case waiting != nil && waiting.Reason == "PodInitializing", c.Ready:
		return ""
	case waiting != nil && waiting.Reason == "CrashLoopBackOff": // Its message only repeats the names.
		state = "is in CrashLoopBackOff"
	case waiting != nil && strings.Contains(waiting.Reason, "Image"):
		state = fmt.Sprintf("cannot get image %q%s", cmp.Or(spec.Image, c.Image), status.Detail(waiting.Reason, waiting.Message))
	case waiting != nil:
		state = "is waiting" + status.Detail(waiting.Reason, waiting.Message)
	case c.State.Running == nil:
		state = "has not started"
	case isInit && spec.RestartPolicy == nil:
		state = "is still running"
	case spec.StartupProbe != nil && (c.Started == nil || !*c.Started):
		state = "is running, but has not passed its startup probe"
	case spec.ReadinessProbe != nil:
		state = "is running, but does not pass its readiness probe"
	default:
		state = "is running, but not ready"
	}
	if last := c.LastTerminationState.Terminated; last != nil {
		state += "; last exit " + describeExit(spec, last)
	}
	return text.Join(", ", state, restarts(c))
}

func describeExit(spec *corev1.Container, exit *corev1.ContainerStateTerminated) string {
	message := strings.TrimSpace(exit.Message)
	if spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError && exit.Reason != "StartError" {
		message = "" // It may be the end of the log, which is shown only on request.
	}
	described := fmt.Sprint(exit.ExitCode, status.Detail(exit.Reason, text.Line(message, maxName)))
	if limit, ok := spec.Resources.Limits[corev1.ResourceMemory]; ok && exit.Reason == "OOMKilled" {
		described += " at a memory limit of " + limit.String()
	}
	return described
}

func restarts(c corev1.ContainerStatus) string {
	switch c.RestartCount {
	case 0:
		return ""
	case 1:
		return "1 restart"
	default:
		return fmt.Sprint(c.RestartCount, " restarts")
	}
}

func claimsOf(pod *corev1.Pod) []string {
	var names []string
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.PersistentVolumeClaim != nil:
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			names = append(names, pod.Name+"-"+volume.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// unboundClaims returns the claims that keep a Pod from starting.
func (s *search) unboundClaims(pod *corev1.Pod) []*node {
	if pod.Status.Phase != corev1.PodPending && pod.Status.Phase != "" {
		return nil
	}
	var nodes []*node
	for _, name := range claimsOf(pod) {
		claims := s.start(claimKind, query{namespace: s.namespace})().byName
		n := &node{kind: claimKind.Kind, namespace: pod.Namespace, name: name, count: 1}
		switch i, found := claims[types.NamespacedName{Namespace: pod.Namespace, Name: name}]; {
		case claims == nil: // They could not be read.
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
	events := s.start(eventKind, query{namespace: s.namespace, fields: "involvedObject.kind=" + claimKind.Kind})()
	n.events = recent(events.byOwner[claim.UID], "", true)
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
			if n.failed != nil && len(pods) < maxLogs {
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
