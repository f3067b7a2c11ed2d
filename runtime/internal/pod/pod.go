// Package pod puts into words what is wrong with a Pod, for its Ready rule and for root causes alike.
package pod

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
)

// Trouble is what a Pod's status shows.
type Trouble struct {
	// Text has the gravest problem first. It is empty if the status shows none.
	Text string
	// Likeness is the same for Pods that have the same trouble, whatever their names and restarts.
	Likeness string
	// Culprit is the container whose log may say more, if any. Previous says that it is its previous run's.
	Culprit  string
	Previous bool
	// IsWaiting says that nothing has gone wrong yet, and IsUntouched that neither a scheduler nor a kubelet has even reported.
	IsWaiting, IsUntouched bool
}

// problem is one sentence of a Trouble.
type problem struct {
	gravity        gravity
	text, likeness string
	// container is nil for a problem of the Pod itself.
	container *corev1.ContainerStatus
}

// gravity orders problems by how likely each is to be the cause of the others.
type gravity int

const (
	ofPod gravity = iota
	crashed
	cannotStart
	unready
	// stopped is a container that was told to end, as a sidecar is once the others have.
	stopped
	starting
)

// Describe reads a Pod's status. Unless withLogs is set, it leaves out a termination message that may be the end of a log.
func Describe(pod *corev1.Pod, withLogs bool) Trouble {
	if pod.Status.Phase == corev1.PodSucceeded {
		return Trouble{}
	}
	problems := append(ownProblems(pod), containerProblems(pod, withLogs)...)
	switch {
	case problems != nil, pod.Status.Phase == corev1.PodRunning:
	case pod.Spec.NodeName == "":
		return waitingFor("not scheduled to a node yet", len(pod.Status.Conditions) == 0)
	case len(pod.Status.ContainerStatuses)+len(pod.Status.InitContainerStatuses) == 0:
		return waitingFor("scheduled, but not started by the kubelet yet", pod.Status.StartTime == nil)
	}
	slices.SortStableFunc(problems, func(a, b problem) int { return cmp.Compare(a.gravity, b.gravity) })
	var texts, likenesses []string
	for _, p := range problems {
		texts = append(texts, p.text)
		likenesses = append(likenesses, p.likeness)
	}
	trouble := Trouble{Text: strings.Join(texts, "; "), Likeness: strings.Join(likenesses, "\x00"), IsWaiting: problems == nil || problems[0].gravity == starting}
	// An evicted Pod's containers were not at fault, and their logs are gone.
	if i := slices.IndexFunc(problems, func(p problem) bool { return p.container != nil }); i >= 0 && pod.Status.Reason != evicted {
		if c := problems[i].container; c.State.Waiting == nil || c.LastTerminationState.Terminated != nil {
			trouble.Culprit = c.Name
			trouble.Previous = c.State.Terminated == nil && c.LastTerminationState.Terminated != nil
		}
	}
	return trouble
}

const evicted = "Evicted"

func waitingFor(what string, isUntouched bool) Trouble {
	return Trouble{Text: what, Likeness: what, IsWaiting: true, IsUntouched: isUntouched}
}

func ownProblems(pod *corev1.Pod) []problem {
	var problems []problem
	if pod.Status.Phase == corev1.PodFailed {
		// The message of an eviction has each Pod's own usage.
		problems = append(problems, problem{text: "phase is Failed" + status.Detail(pod.Status.Reason, pod.Status.Message), likeness: "Failed " + pod.Status.Reason})
	}
	for _, c := range pod.Status.Conditions {
		if c.Type != corev1.PodScheduled || c.Status != corev1.ConditionFalse {
			continue
		}
		p := problem{text: "not scheduled" + status.Detail(c.Reason, c.Message), likeness: c.Reason + WithoutName(c.Message, pod.Name)}
		if c.Reason == corev1.PodReasonUnschedulable {
			p.text = "unschedulable" + status.Detail("", c.Message)
		}
		problems = append(problems, p)
	}
	return problems
}

// WithoutName takes an object's name out of a message from the cluster. A short name may also be a part of any
// word, so only a quoted one counts.
func WithoutName(message, name string) string {
	return strings.NewReplacer(`"`+name+`"`, "", "pod="+name, "").Replace(message)
}
