package resolve

import (
	"slices"

	"k8s.io/klog/v2"

	"github.com/waiter-gen/waiter-gen/generators/load"
	"github.com/waiter-gen/waiter-gen/generators/model"
)

// firstReadyKinds are the built-in kinds, by group, that have had a Ready helper since the first release, whatever their
// status holds. The list must never grow: a rerun may not fail over a name that it did not generate before.
var firstReadyKinds = map[string][]string{
	"":                     {"Namespace", "PersistentVolume", "PersistentVolumeClaim", "Pod", "ReplicationController", "Service"},
	"apiextensions.k8s.io": {"CustomResourceDefinition"},
	"apps":                 {"DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"},
	"batch":                {"CronJob", "Job"},
	"extensions":           {"DaemonSet", "Deployment", "Ingress", "ReplicaSet"},
	"networking.k8s.io":    {"Ingress"},
	"policy":               {"PodDisruptionBudget"},
}

// readyYields reports whether a kind with a status owes its Ready helpers to a rule that a later release may have added.
func readyYields(k *model.Kind) bool {
	return k.Conditions == nil && !slices.Contains(firstReadyKinds[k.Group], k.Kind)
}

// dropTakenNames drops each yielding name that something else in the package has. Of two yielding names, the one in another
// run's file stays, or else that of the first kind.
func dropTakenNames(pkg *model.Package, candidates []*candidate, neighbours *load.Neighbours) {
	taken := map[string]bool{}
	for _, c := range candidates {
		for _, id := range pkg.Identifiers(c.kind) {
			if !id.Yields {
				taken[id.Name] = true
			}
		}
	}
	isFree := func(name string, c *candidate) bool {
		if _, declared := neighbours.Declared[name]; declared || taken[name] {
			klog.V(1).Infof("Not declaring %s for %s: the output package has another of that name", name, c)
			return false
		}
		return true
	}
	for _, c := range candidates {
		k := c.kind
		if k.Ready == nil || !k.Ready.Yields || !pkg.Has(model.FamilyReady) {
			continue
		}
		k.OnlyYielding = !slices.ContainsFunc(pkg.Identifiers(k), func(id model.Identifier) bool { return !id.Yields })
		hasVar := !k.OnlyYielding || isFree(k.Var(), c)
		k.Ready.OmitWait = !hasVar || !isFree(k.WaitFunc(k.Ready), c)
		k.Ready.OmitFunc = !hasVar || !isFree(k.Ready.Func, c)
		for _, id := range pkg.Identifiers(k) {
			taken[id.Name] = taken[id.Name] || id.Name != k.LikeFunc()
		}
	}
	for _, c := range candidates {
		if k := c.kind; k.Conditions != nil && pkg.Has(model.FamilyConditions) {
			k.Conditions.OmitLike = !isFree(k.LikeFunc(), c)
			taken[k.LikeFunc()] = true
		}
	}
}
