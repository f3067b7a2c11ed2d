package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/generators/internal/outputtest/api/common"
	"github.com/waiter-gen/waiter-gen/generators/internal/outputtest/api/internal/hidden"
)

// Object is what every kind embeds.
type Object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
}

// List is what every list embeds.
type List struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
}

// Aliased has a status that is an alias of another package's.
type Aliased struct {
	Object `json:",inline"`
	Status AliasedStatus `json:"status"`
}

// AliasedList is a list of Aliased.
type AliasedList struct {
	List  `json:",inline"`
	Items []Aliased `json:"items"`
}

// AliasedStatus is an alias.
type AliasedStatus = common.Status

// Synonym is an alias of a kind, and gets no helpers of its own.
type Synonym = Aliased

// SynonymList is an alias of a list.
type SynonymList = AliasedList

// Defined is a kind defined as another.
type Defined Aliased

// DefinedList is a list of Defined.
type DefinedList struct {
	List  `json:",inline"`
	Items []Defined `json:"items"`
}

// Embedded has a status that embeds another through an unexported struct and a pointer.
type Embedded struct {
	Object `json:",inline"`
	Status EmbeddedStatus `json:"status"`
}

// EmbeddedList is a list of Embedded.
type EmbeddedList struct {
	List  `json:",inline"`
	Items []Embedded `json:"items"`
}

// EmbeddedStatus hides the phase of the status that it embeds.
type EmbeddedStatus struct {
	inner `json:",inline"`
	Stage string `json:"phase,omitempty"`
}

// Conditions hides the embedded field of that name from Go, but not from JSON.
func (s *EmbeddedStatus) Conditions() int { return len(s.Status.Conditions) }

type inner struct {
	*common.Status `json:",inline"`
}

// Classic has its own condition struct, as older APIs do.
type Classic struct {
	Object `json:",inline"`
	Status ClassicStatus `json:"status"`
}

// ClassicList is a list of Classic.
type ClassicList struct {
	List  `json:",inline"`
	Items []Classic `json:"items"`
}

type (
	// ClassicPhase is a phase of the kind's own.
	ClassicPhase string
	// ClassicConditionType is a condition type of the kind's own.
	ClassicConditionType string
	// ClassicConditionStatus is a condition status of the kind's own.
	ClassicConditionStatus string

	// ClassicStatus is a Classic's status.
	ClassicStatus struct {
		ObservedGeneration int32              `json:"observedGeneration,omitempty"`
		Phase              ClassicPhase       `json:"phase,omitempty"`
		Conditions         []ClassicCondition `json:"conditions,omitempty"`
	}
	// ClassicCondition is a condition with no observedGeneration.
	ClassicCondition struct {
		Type    ClassicConditionType   `json:"type"`
		Status  ClassicConditionStatus `json:"status"`
		Reason  string                 `json:"reason,omitempty"`
		Message string                 `json:"message,omitempty"`
	}
)

// Optional has a pointer wherever it can.
type Optional struct {
	Object `json:",inline"`
	Status *OptionalStatus `json:"status"`
}

// OptionalList is a list of Optional.
type OptionalList struct {
	List  `json:",inline"`
	Items []Optional `json:"items"`
}

type (
	// OptionalStatus is an Optional's status.
	OptionalStatus struct {
		ObservedGeneration *int64                `json:"observedGeneration,omitempty"`
		Phase              *hidden.Verdict       `json:"phase,omitempty"`
		Conditions         *[]*OptionalCondition `json:"conditions,omitempty"`
	}
	// OptionalCondition is a condition whose every field may be nil.
	OptionalCondition struct {
		Type               *string                 `json:"type"`
		Status             *metav1.ConditionStatus `json:"status"`
		Reason             *hidden.Verdict         `json:"reason,omitempty"`
		Message            **string                `json:"message,omitempty"`
		ObservedGeneration *int64                  `json:"observedGeneration,omitempty"`
	}
)

// Proto has a status as protoc writes one, and a list of pointers.
type Proto struct {
	Object `json:",inline"`
	Status ProtoStatus `json:"status"`
}

// ProtoList is a list of Proto.
type ProtoList struct {
	List  `json:",inline"`
	Items []*Proto `json:"items"`
}

type (
	// ProtoStatus is a Proto's status.
	ProtoStatus struct {
		Conditions         []*ProtoCondition `protobuf:"bytes,1,rep,name=conditions,proto3" json:"conditions,omitempty"`
		ObservedGeneration int64             `protobuf:"varint,2,opt,name=observed_generation,json=observedGeneration,proto3" json:"observed_generation,omitempty"`
	}
	// ProtoCondition is a condition of plain strings.
	ProtoCondition struct {
		Type    string `protobuf:"bytes,1,opt,name=type,proto3" json:"type,omitempty"`
		Status  string `protobuf:"bytes,2,opt,name=status,proto3" json:"status,omitempty"`
		Reason  string `protobuf:"bytes,3,opt,name=reason,proto3" json:"reason,omitempty"`
		Message string `protobuf:"bytes,4,opt,name=message,proto3" json:"message,omitempty"`
	}
)

// Generic has a status that is an instance of a generic type.
type Generic struct {
	Object `json:",inline"`
	Status common.StatusOf[ClassicPhase, metav1.Condition] `json:"status"`
}

// GenericList is a list of Generic.
type GenericList struct {
	List  `json:",inline"`
	Items []Generic `json:"items"`
}

// Plain has no status.
//
// +kubebuilder:resource:scope=Cluster
type Plain struct {
	Object `json:",inline"`
}

// PlainList is a list of Plain.
type PlainList struct {
	List  `json:",inline"`
	Items []Plain `json:"items"`
}

// Opaque has a status that gives no rule for readiness.
type Opaque struct {
	Object `json:",inline"`
	Status map[string]string `json:"status"`
}

// OpaqueList is a list of Opaque.
type OpaqueList struct {
	List  `json:",inline"`
	Items []Opaque `json:"items"`
}
