// Command user waits for a Pod that turns ready on the second look.
package main

import (
	"context"
	"fmt"
	"log"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"

	"example.com/user/waiters"
)

// pods stands in for a clientset, which would double the time to compile.
type pods struct{ listed atomic.Bool }

func (p *pods) List(context.Context, metav1.ListOptions) (*corev1.PodList, error) {
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web", ResourceVersion: "1"}}
	pod.Status.Phase = corev1.PodPending
	if p.listed.Swap(true) {
		pod.ResourceVersion = "2"
		pod.Status.Phase = corev1.PodRunning
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	return &corev1.PodList{Items: []corev1.Pod{pod}}, nil
}

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	pod, err := waiters.WaitForPodReady(ctx, &pods{}, "web", waiter.Options{PollInterval: 10 * time.Millisecond})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pod.Name, "is", pod.Status.Phase)
}
