package readiness

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// A budget that allows no disruption is doing its job. One that could not be computed is not.
func podDisruptionBudget(v status.View) verdict.Verdict {
	if c := v.Condition("DisruptionAllowed"); c != nil && c.Reason == "SyncFailed" {
		return because(v, verdict.Pending, c, "")
	}
	return holds(v)
}

func horizontalPodAutoscaler(v status.View) verdict.Verdict {
	// autoscaling/v1 has no field for conditions, so the server puts them here.
	const annotation = "autoscaling.alpha.kubernetes.io/conditions"
	if text := v.Object.GetAnnotations()[annotation]; text != "" && len(v.Conditions) == 0 {
		v.Conditions = nil // The object's own list must not be written to.
		if err := json.Unmarshal([]byte(text), &v.Conditions); err != nil {
			return verdict.NotYet("the annotation %s cannot be read: %v", annotation, err)
		}
	}
	if trueCondition(v, "AbleToScale") == nil {
		return require(v, "AbleToScale")
	}
	// A target that somebody scaled to zero is left there on purpose.
	if c := v.Condition("ScalingActive"); c != nil && c.Reason == "ScalingDisabled" {
		return verdict.Yes().Unless(v.StalenessOf(c.Type))
	}
	return require(v, "ScalingActive")
}

// Admission enforces status.hard, not spec.hard, and refuses what it has no usage for. A quota has
// no generation, and one without limits never gets a status.
func resourceQuota(_ status.View, quota *corev1.ResourceQuota) verdict.Verdict {
	for _, name := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
		want := quota.Spec.Hard[name]
		limit, isEnforced := quota.Status.Hard[name]
		_, isCounted := quota.Status.Used[name]
		// The server accepts any qualified name, though the controller counts only some.
		getsCounted := strings.HasPrefix(string(name), "count/") || !strings.Contains(string(name), "/")
		switch {
		case !isEnforced:
			return verdict.NotYet("the limit on %s is not enforced yet", name)
		case !limit.Equal(want):
			return verdict.NotYet("the limit on %s is %s, want %s", name, &limit, &want)
		case getsCounted && !isCounted:
			return verdict.NotYet("the usage of %s is unknown", name)
		}
	}
	if len(quota.Status.Hard) > len(quota.Spec.Hard) {
		return verdict.NotYet("a limit that was removed is still enforced")
	}
	return verdict.Yes()
}
