package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The types of a Database's conditions.
const (
	// Available is True while a majority of the members is up.
	Available = "Available"
	// Progressing is True while members are still to join.
	Progressing = "Progressing"
	// Degraded is True when only a change to the spec can help.
	Degraded = "Degraded"
)

// DatabaseSpec is what the user asks for.
type DatabaseSpec struct {
	// Members is the size of the cluster.
	// +kubebuilder:validation:Minimum=1
	Members int32 `json:"members"`

	// Version is the engine's major version.
	// +kubebuilder:default="17"
	// +optional
	Version string `json:"version,omitempty"`
}

// DatabaseStatus is what the controller has achieved.
type DatabaseStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// ReadyMembers is how many members are up.
	// +optional
	ReadyMembers int32 `json:"readyMembers,omitempty"`

	// Endpoint is where clients connect. It is set while the Database is available.
	// +optional
	Endpoint string `json:"endpoint,omitempty"`

	// Conditions are Available, Progressing and Degraded.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +waiter:state:name=Ready,when={Available,.status.endpoint},failWhen={Degraded}
// +waiter:state:name=RolledOut,when={Available,Progressing=False},failWhen={Degraded}
// +waiter:state:name=Scaled,when={.status.readyMembers=.spec.members}

// Database is a replicated database.
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   DatabaseSpec   `json:"spec"`
	Status DatabaseStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true

// DatabaseList is a list of Databases.
type DatabaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Database `json:"items"`
}
