// Package common has the parts of a status that an API keeps in another package.
package common

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/generators/internal/outputtest/api/internal/hidden"
)

// Group is the API's group.
const Group = "shapes." + domain

const domain = "example.com"

// Phase is an alias of a type in an internal package.
type Phase = hidden.Phase

// Conditions is a named slice.
type Conditions []metav1.Condition

// Status is aliased by one kind and embedded by another.
type Status struct {
	ObservedGeneration int64      `json:"observedGeneration,omitempty"`
	Phase              Phase      `json:"phase,omitempty"`
	Conditions         Conditions `json:"conditions,omitempty"`
}

// StatusOf is a generic status.
type StatusOf[P ~string, C any] struct {
	Phase      P   `json:"phase,omitempty"`
	Conditions []C `json:"conditions,omitempty"`
}
