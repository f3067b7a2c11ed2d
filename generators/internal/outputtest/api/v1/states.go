package v1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Database declares states of every sort.
//
// +waiter:state:name=Ready,when={.status.endpoint}
// +waiter:state:name=RolledOut,when={Available,Progressing=False},failWhen={Degraded,.status.phase=Lost}
// +waiter:state:name=Scaled,when={.status.readyReplicas=.spec.replicas}
// +waiter:state:name=Quorate,when={.status.readyReplicas>=2,.status.lag<=0.5}
// +waiter:state:name=Roomy,when={.status.primary.shards<=.spec.replicas,.status.lag<=.status.readyReplicas}
// +waiter:state:name=Moved,when={.status.primary.zone!=a}
// +waiter:state:name=Home,when={.status.primary.zone=.spec.zone}
// +waiter:state:name=Writable,when={.status.primary.readOnly=false}
// +waiter:state:name=Frozen,when={.status.primary.readOnly}
// +waiter:state:name=Filled,when={.status.primary,.status.members,.status.since,.status.size,.status.readyReplicas,.metadata.labels}
// +waiter:state:name=Odd,when={"a\") + panic(\"x",.status.endpoint="\"); panic(\"x\") // */ `{{.}}` %s\n\x00é"}
type Database struct {
	Object `json:",inline"`
	Spec   DatabaseSpec   `json:"spec"`
	Status DatabaseStatus `json:"status"`
}

// DatabaseList is a list of Database.
type DatabaseList struct {
	List  `json:",inline"`
	Items []Database `json:"items"`
}

type (
	// Zone is a named string.
	Zone string

	// DatabaseSpec is a Database's spec.
	DatabaseSpec struct {
		Replicas *int32 `json:"replicas,omitempty"`
		Zone     string `json:"zone,omitempty"`
	}
	// DatabaseStatus is a Database's status.
	DatabaseStatus struct {
		ObservedGeneration int64              `json:"observedGeneration,omitempty"`
		Conditions         []metav1.Condition `json:"conditions,omitempty"`
		Phase              string             `json:"phase,omitempty"`
		Endpoint           string             `json:"endpoint,omitempty"`
		ReadyReplicas      int32              `json:"readyReplicas,omitempty"`
		Lag                float32            `json:"lag,omitempty"`
		Members            []string           `json:"members,omitempty"`
		Since              *metav1.Time       `json:"since,omitempty"`
		Size               resource.Quantity  `json:"size"`
		Primary            *Member            `json:"primary,omitempty"`
	}
	// Member is a type that refers to itself.
	Member struct {
		Zone     Zone    `json:"zone,omitempty"`
		Shards   uint8   `json:"shards,omitempty"`
		ReadOnly *bool   `json:"readOnly,omitempty"`
		Standby  *Member `json:"standby,omitempty"`
	}
)

// Counter has a status with no conditions, phase or observedGeneration.
//
// +waiter:state:name=Clean,when={.status.errors=0}
type Counter struct {
	Object `json:",inline"`
	Status struct {
		Errors int `json:"errors,omitempty"`
		Runs   int `json:"runs,omitempty"`
	} `json:"status"`
}

// CounterList is a list of Counter.
type CounterList struct {
	List  `json:",inline"`
	Items []Counter `json:"items"`
}
