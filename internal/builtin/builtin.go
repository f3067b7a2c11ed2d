// Package builtin tells the generator which kinds the runtime has a readiness rule for,
// without making the generator import the API types that the rules read.
package builtin

import "slices"

var kindsByGroup = map[string][]string{
	"": {
		"Namespace", "PersistentVolume", "PersistentVolumeClaim", "Pod", "ReplicationController", "Service",
	},
	"apiextensions.k8s.io": {"CustomResourceDefinition"},
	"apps":                 {"DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"},
	"batch":                {"CronJob", "Job"},
	"extensions":           {"DaemonSet", "Deployment", "Ingress", "ReplicaSet"},
	"networking.k8s.io":    {"Ingress"},
	"policy":               {"PodDisruptionBudget"},
}

// HasReadyRule reports whether the kind has a readiness rule of its own, in any version.
func HasReadyRule(group, kind string) bool {
	return slices.Contains(kindsByGroup[group], kind)
}
