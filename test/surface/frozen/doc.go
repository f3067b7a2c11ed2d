// Package frozen holds output of the first release, which every later runtime must keep working.
// Never regenerate it. It came from:
//
//	waiter-gen --controller-runtime --kinds Pod,ConfigMap,Namespace,Database k8s.io/api/core/v1 ../../internal/sampleapi/v1
package frozen

// +waiter:state:kind=Database,name=Scaled,when={.status.readyMembers=.spec.members,.spec.members}
