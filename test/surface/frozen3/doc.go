// Package frozen3 holds output of the third release, which every
// later runtime must keep working. Never regenerate it. It came from:
//
//	waiter-gen --controller-runtime --await --gomega --kinds Pod,ConfigMap,Namespace,Database k8s.io/api/core/v1 ../../internal/sampleapi/v1
package frozen3

// +waiter:state:kind=Database,name=Ready,when={.status.readyMembers=.spec.members,.spec.members>=1}
// +waiter:state:kind=Database,name=Moving,when={Paused!=True,Progressing=True(ScalingUp|ScalingDown)},failWhen={Progressing=False(Aborted)}
// +waiter:state:kind=Pod,name=Started,when={.status.phase=Running|Succeeded,!.status.reason},failWhen={.status.phase!=Pending|Running|Succeeded}
// +waiter:state:kind=Pod,name=Serving,when={all(.status.containerStatuses){.ready,.restartCount<=2}}
// +waiter:state:kind=ConfigMap,name=Filled,when={any{.data[token],all{.data[user],.data[password]}}}
// +waiter:state:kind={Pod,ConfigMap},name=Claimed,when={.metadata.labels[app.kubernetes.io/name]=db,any(.metadata.finalizers){.="example.com/drain"}}
