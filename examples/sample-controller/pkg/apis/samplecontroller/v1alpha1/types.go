package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +genclient
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +waiter:state:name=Ready,when={.status.phase=Running,.status.availableReplicas=.spec.replicas}

// Foo is a set of replicas.
type Foo struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   FooSpec   `json:"spec"`
	Status FooStatus `json:"status,omitempty"`
}

// FooSpec is what the user asks for.
type FooSpec struct {
	Replicas int32 `json:"replicas"`
}

// FooPhase sums up a Foo's status.
type FooPhase string

// The phases of a Foo.
const (
	FooScaling FooPhase = "Scaling"
	FooRunning FooPhase = "Running"
)

// FooStatus is what the controller has achieved.
type FooStatus struct {
	ObservedGeneration int64    `json:"observedGeneration,omitempty"`
	Phase              FooPhase `json:"phase,omitempty"`
	AvailableReplicas  int32    `json:"availableReplicas,omitempty"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// FooList is a list of Foos.
type FooList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Foo `json:"items"`
}
