package pod

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

const (
	maxMessage = 320
	// These are the exit codes of SIGKILL and SIGTERM.
	killed, terminated = 137, 143
)

// container is a status with what the spec says of it.
type container struct {
	*corev1.ContainerStatus
	spec *corev1.Container
	pod  *corev1.Pod
	// isInit is false for a sidecar, which is listed among the init containers but runs beside the others.
	isInit, isSidecar, withLogs bool
}

func containerProblems(pod *corev1.Pod, withLogs bool) []problem {
	var problems []problem
	// isInitialized says that no init container so far holds up the next.
	isInitialized := true
	for i, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		c := container{ContainerStatus: &s, spec: specOf(pod, s.Name), pod: pod, withLogs: withLogs}
		role := "container "
		if i < len(pod.Status.InitContainerStatuses) {
			c.isSidecar = c.spec.RestartPolicy != nil && *c.spec.RestartPolicy == corev1.ContainerRestartPolicyAlways
			c.isInit = !c.isSidecar
			role = "init container "
		}
		if p := c.problem(isInitialized); p.text != "" {
			p.text = role + c.Name + " " + p.text
			p.likeness = c.Name + " " + p.likeness
			p.container = c.ContainerStatus
			problems = append(problems, p)
		}
		isDone := c.isInit && c.State.Terminated != nil && c.State.Terminated.ExitCode == 0 || c.isSidecar && (c.Ready || c.Started != nil && *c.Started)
		isInitialized = isInitialized && (isDone || !c.isInit && !c.isSidecar)
	}
	return problems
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

// problem has no text for a container that is well, or that merely waits for an init container.
func (c container) problem(isItsTurn bool) problem {
	if exit := c.State.Terminated; exit != nil {
		return c.exitProblem(exit)
	}
	// The kubelet gives this reason to every container of a Pod that has init containers, until that container has been created.
	isInitializing := c.State.Waiting != nil && c.State.Waiting.Reason == "PodInitializing"
	if c.Ready || isInitializing && !isItsTurn {
		return problem{}
	}
	p := c.state(isInitializing)
	p.likeness = WithoutName(p.text, c.pod.Name)
	if last := c.LastTerminationState.Terminated; last != nil {
		p.gravity = crashed
		p.text += "; last exit " + c.describeExit(last)
		p.likeness += fmt.Sprint(last.ExitCode, last.Reason)
	}
	p.text = text.Join(", ", p.text, c.restarts())
	return p
}

func (c container) state(isInitializing bool) problem {
	switch waiting := c.State.Waiting; {
	case isInitializing:
		return problem{gravity: starting, text: fmt.Sprintf("is being created, which includes pulling image %q", c.image())}
	case waiting != nil && waiting.Reason == "CrashLoopBackOff": // Its message only repeats the names.
		return problem{gravity: crashed, text: "is in CrashLoopBackOff"}
	case waiting != nil && strings.Contains(waiting.Reason, "Image"):
		return problem{gravity: cannotStart, text: fmt.Sprintf("cannot get image %q%s", c.image(), status.Detail(waiting.Reason, waiting.Message))}
	case waiting != nil && waiting.Reason == "ContainerCreating":
		return problem{gravity: starting, text: "is waiting" + status.Detail(waiting.Reason, waiting.Message)}
	case waiting != nil:
		return problem{gravity: cannotStart, text: "is waiting" + status.Detail(waiting.Reason, waiting.Message)}
	case c.State.Running == nil:
		return problem{gravity: starting, text: "has not started"}
	case c.isInit:
		return problem{gravity: unready, text: "is still running"}
	case c.spec.StartupProbe != nil && (c.Started == nil || !*c.Started):
		return problem{gravity: unready, text: "is running, but has not passed its startup probe"}
	case c.spec.ReadinessProbe != nil:
		return problem{gravity: unready, text: "is running, but does not pass its readiness probe"}
	default:
		return problem{gravity: unready, text: "is running, but not ready"}
	}
}

func (c container) exitProblem(exit *corev1.ContainerStateTerminated) problem {
	hasEnded := c.pod.Status.Phase == corev1.PodFailed
	// Unless it is to be restarted, a container that exits with 0 has done its work.
	isRestarted := !hasEnded && (c.isSidecar || !c.isInit && cmp.Or(c.pod.Spec.RestartPolicy, corev1.RestartPolicyAlways) == corev1.RestartPolicyAlways)
	if exit.ExitCode == 0 && !isRestarted || exit.Reason == "ContainerStatusUnknown" && c.pod.Status.Reason != "" {
		return problem{}
	}
	p := problem{gravity: crashed, text: text.Join(", ", "exited with "+c.describeExit(exit), c.restarts()), likeness: fmt.Sprint(exit.ExitCode, exit.Reason)}
	if exit.Reason != "OOMKilled" && (exit.ExitCode == terminated || c.isSidecar && hasEnded || exit.ExitCode == killed && hasEnded && c.hasCrashedSibling()) {
		p.gravity = stopped
	}
	return p
}

func (c container) hasCrashedSibling() bool {
	return slices.ContainsFunc(c.pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool {
		exit := s.State.Terminated
		return exit != nil && exit.ExitCode != 0 && exit.ExitCode != terminated && (exit.ExitCode != killed || exit.Reason == "OOMKilled")
	})
}

func (c container) image() string { return cmp.Or(c.spec.Image, c.Image) }

func (c container) describeExit(exit *corev1.ContainerStateTerminated) string {
	message := strings.TrimSpace(exit.Message)
	if !c.withLogs && c.spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError && exit.Reason != "StartError" {
		message = ""
	}
	described := fmt.Sprint(exit.ExitCode, status.Detail(exit.Reason, text.Line(message, maxMessage)))
	if limit, ok := c.spec.Resources.Limits[corev1.ResourceMemory]; ok && exit.Reason == "OOMKilled" {
		described += " at a memory limit of " + limit.String()
	}
	return described
}

func (c container) restarts() string {
	switch c.RestartCount {
	case 0:
		return ""
	case 1:
		return "1 restart"
	default:
		return fmt.Sprint(c.RestartCount, " restarts")
	}
}
