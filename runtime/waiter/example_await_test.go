package waiter_test

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

func ExampleObjectHandle_Until() {
	await := exampleAwait(newPod("db-0", corev1.PodPending)) // In a suite: waiters.NewAwait(k8sClient, waiter.Options{})
	db := await.PodAt(types.NamespacedName{Namespace: "shop", Name: "db-0"})

	fmt.Println(db.Until(context.Background(), waiter.ObjectInPhase[*corev1.Pod]("Pending")))
	// Output: <nil>
}

func ExampleObjectHandle_Patch() {
	pod := newPod("db-0", corev1.PodRunning)
	await := exampleAwait(pod)

	err := await.Pod(pod).Patch(context.Background(), func(pod *corev1.Pod) error {
		pod.Labels["role"] = "leader"
		return nil
	})
	fmt.Println(pod.Labels, err)
	// Output: map[app:db role:leader] <nil>
}

func ExampleObjectHandle_StaysGone() {
	await := exampleAwait()
	backup := await.PodAt(types.NamespacedName{Namespace: "shop", Name: "backup"})

	fmt.Println(backup.Described("while backups are suspended").StaysGone(context.Background(), 10*time.Millisecond))
	// Output: <nil>
}

func ExampleListHandle_Until() {
	await := exampleAwait(newPod("db-0", corev1.PodRunning), newPod("db-1", corev1.PodPending))
	var pods corev1.PodList

	err := await.PodList(&pods).Until(context.Background(), waiter.AtLeast(1), waiter.ObjectInPhase[*corev1.Pod]("Running"))
	fmt.Println(len(pods.Items), err)
	// Output: 2 <nil>
}
