package readiness

import (
	"math"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// tally is a number of replicas that must reach the wanted one.
type tally struct {
	state string
	have  int32
}

// replicas is ready when each tally has reached want and there are no more than that in total.
func (s Subject) replicas(want, total int32, tallies ...tally) Verdict {
	for _, t := range tallies {
		if t.have < want {
			verdict := pending("%d of %d replicas %s", t.have, want, t.state)
			if c := s.isTrue("ReplicaFailure"); c != nil {
				verdict.Reason += "; " + Describe(c)
			}
			return verdict
		}
	}
	if total > want {
		return pending("%d replicas exist, want %d", total, want)
	}
	return ready
}

func wanted(replicas *int32) int32 {
	if replicas == nil {
		return 1
	}
	return *replicas
}

func deployment(s Subject, d *appsv1.Deployment) Verdict {
	progress := meta.FindStatusCondition(s.Conditions, "Progressing")
	if progress != nil && progress.Reason == "ProgressDeadlineExceeded" {
		return because(Failed, progress, "")
	}
	status := d.Status
	verdict := s.replicas(wanted(d.Spec.Replicas), status.Replicas, tally{"created", status.Replicas},
		tally{"updated", status.UpdatedReplicas}, tally{"ready", status.ReadyReplicas}, tally{"available", status.AvailableReplicas})
	if verdict.Outcome != Ready {
		return verdict
	}
	// Without a deadline, the controller keeps no Progressing condition.
	if deadline := d.Spec.ProgressDeadlineSeconds; deadline != nil && *deadline != math.MaxInt32 {
		if progress == nil {
			return s.require("Progressing")
		}
		if progress.Status != metav1.ConditionTrue || progress.Reason != "NewReplicaSetAvailable" {
			return because(Pending, progress, ", want NewReplicaSetAvailable")
		}
	}
	return s.require("Available")
}

func statefulSet(s Subject, set *appsv1.StatefulSet) Verdict {
	want, status, strategy := wanted(set.Spec.Replicas), set.Status, set.Spec.UpdateStrategy
	verdict := s.replicas(want, status.Replicas, tally{"created", status.Replicas}, tally{"ready", status.ReadyReplicas})
	switch {
	case verdict.Outcome != Ready, strategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		return verdict
	case strategy.RollingUpdate != nil && strategy.RollingUpdate.Partition != nil:
		return s.replicas(max(want-*strategy.RollingUpdate.Partition, 0), 0, tally{"updated", status.UpdatedReplicas})
	case status.CurrentRevision != status.UpdateRevision:
		return pending("revision is %s, want %s", status.CurrentRevision, status.UpdateRevision)
	default:
		return s.replicas(want, 0, tally{"current", status.CurrentReplicas})
	}
}

func daemonSet(s Subject, set *appsv1.DaemonSet) Verdict {
	status := set.Status
	// The wanted number is itself status, so it means nothing until the controller has written it.
	if status.ObservedGeneration == 0 && s.Object.GetGeneration() > 0 {
		return pending("the controller has not observed it")
	}
	return s.replicas(status.DesiredNumberScheduled, 0, tally{"scheduled", status.CurrentNumberScheduled},
		tally{"updated", status.UpdatedNumberScheduled}, tally{"ready", status.NumberReady}, tally{"available", status.NumberAvailable})
}

func replicaSet(s Subject, set *appsv1.ReplicaSet) Verdict {
	if c := s.isTrue("ReplicaFailure"); c != nil {
		return because(Pending, c, "")
	}
	status := set.Status
	return s.replicas(wanted(set.Spec.Replicas), status.Replicas, tally{"labelled", status.FullyLabeledReplicas},
		tally{"ready", status.ReadyReplicas}, tally{"available", status.AvailableReplicas})
}

func replicationController(s Subject, rc *corev1.ReplicationController) Verdict {
	return replicaSet(s, &appsv1.ReplicaSet{
		Spec: appsv1.ReplicaSetSpec{Replicas: rc.Spec.Replicas},
		Status: appsv1.ReplicaSetStatus{
			Replicas: rc.Status.Replicas, FullyLabeledReplicas: rc.Status.FullyLabeledReplicas,
			ReadyReplicas: rc.Status.ReadyReplicas, AvailableReplicas: rc.Status.AvailableReplicas,
		},
	})
}
