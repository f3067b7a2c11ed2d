package readiness

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	podstatus "github.com/waiter-gen/waiter-gen/runtime/internal/pod"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

type builtinRule func(status.View) verdict.Verdict

// builtins has a function for each entry of the catalogue that says "code".
var builtins = map[schema.GroupKind]builtinRule{
	{Kind: "Namespace"}:             inPhase("Active"),
	{Kind: "PersistentVolume"}:      inPhase("Available", "Bound"),
	{Kind: "PersistentVolumeClaim"}: inPhase("Bound"),
	{Kind: "Pod"}:                   pod,
	{Kind: "ReplicationController"}: typed(replicationController),
	{Kind: "ResourceQuota"}:         typed(resourceQuota),
	{Kind: "Service"}:               typed(service),

	{Group: "apps", Kind: "DaemonSet"}:        typed(daemonSet),
	{Group: "apps", Kind: "Deployment"}:       typed(deployment),
	{Group: "apps", Kind: "ReplicaSet"}:       typed(replicaSet),
	{Group: "apps", Kind: "StatefulSet"}:      typed(statefulSet),
	{Group: "extensions", Kind: "DaemonSet"}:  typed(daemonSet),
	{Group: "extensions", Kind: "Deployment"}: typed(deployment),
	{Group: "extensions", Kind: "Ingress"}:    typed(ingress),
	{Group: "extensions", Kind: "ReplicaSet"}: typed(replicaSet),

	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}: customResourceDefinition,
	{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}:           horizontalPodAutoscaler,
	{Group: "batch", Kind: "Job"}:                                     job,
	{Group: "networking.k8s.io", Kind: "Ingress"}:                     typed(ingress),
	{Group: "policy", Kind: "PodDisruptionBudget"}:                    podDisruptionBudget,
}

// typed lets a rule written for the current Go type judge older versions and unstructured objects.
func typed[T any](judge func(status.View, *T) verdict.Verdict) builtinRule {
	return func(v status.View) verdict.Verdict {
		if obj, ok := any(v.Object).(*T); ok {
			return judge(v, obj)
		}
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(v.Object)
		obj := new(T)
		if err == nil {
			// No rule reads the parts that make up most of an object.
			spec, _ := content["spec"].(map[string]any)
			spec = maps.Clone(spec)
			for _, bulky := range []string{"template", "containers", "initContainers", "volumes"} {
				delete(spec, bulky)
			}
			err = runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"spec": spec, "status": content["status"]}, obj)
		}
		if err != nil {
			return verdict.CannotEvaluate("it cannot be read as a %T: %v", obj, err)
		}
		return judge(v, obj)
	}
}

func inPhase(phases ...string) builtinRule {
	return func(v status.View) verdict.Verdict { return InPhase(v, phases...) }
}

func pod(v status.View) verdict.Verdict {
	if v.Phase == string(corev1.PodSucceeded) {
		return holds(v)
	}
	if trueCondition(v, "Ready") != nil && v.Phase != string(corev1.PodFailed) {
		return require(v, "Ready")
	}
	// Converting an unstructured Pod is costly, so do it only to explain why one is not ready.
	return typed(unreadyPod)(v)
}

func unreadyPod(v status.View, p *corev1.Pod) verdict.Verdict {
	trouble := podstatus.Describe(p, true)
	if p.Status.Phase == corev1.PodFailed {
		return verdict.Verdict{Outcome: verdict.Failed, Reason: trouble.Text}.Unless(v.Staleness())
	}
	reason := "Ready is absent, want True"
	if c := v.Condition("Ready"); c != nil {
		reason = status.Describe(c) + ", want True"
	}
	if trouble.Text != "" && !trouble.IsUntouched {
		reason = trouble.Text
	}
	return verdict.Verdict{Outcome: verdict.Pending, Reason: reason, Conditions: []string{"Ready"}}.Unless(v.StalenessOf("Ready"))
}

func job(v status.View) verdict.Verdict {
	// FailureTarget cannot be withdrawn. Failed follows it only when the last Pod has ended.
	if c := cmp.Or(trueCondition(v, "Failed"), trueCondition(v, "FailureTarget")); c != nil {
		return because(v, verdict.Failed, c, "")
	}
	if c := trueCondition(v, "Suspended"); c != nil && trueCondition(v, "Complete") == nil {
		return because(v, verdict.Pending, c, "")
	}
	return require(v, "Complete")
}

func service(v status.View, svc *corev1.Service) verdict.Verdict {
	if svc.Spec.Type != corev1.ServiceTypeLoadBalancer {
		return exists(v.Object)
	}
	return hasAddress(v, slices.ContainsFunc(svc.Status.LoadBalancer.Ingress, func(point corev1.LoadBalancerIngress) bool {
		return point.IP != "" || point.Hostname != ""
	}))
}

func ingress(v status.View, in *networkingv1.Ingress) verdict.Verdict {
	return hasAddress(v, slices.ContainsFunc(in.Status.LoadBalancer.Ingress, func(point networkingv1.IngressLoadBalancerIngress) bool {
		return point.IP != "" || point.Hostname != ""
	}))
}

func hasAddress(v status.View, has bool) verdict.Verdict {
	if has {
		return holds(v)
	}
	return pending(v, "the load balancer has no address")
}

// A name conflict ends when the other CRD is deleted, so it is pending, not failed.
func customResourceDefinition(v status.View) verdict.Verdict {
	if c := v.Condition("NamesAccepted"); c != nil && c.Status == metav1.ConditionFalse {
		return because(v, verdict.Pending, c, "")
	}
	return require(v, "Established")
}
