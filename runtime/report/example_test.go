package report_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/waiter-gen/waiter-gen/runtime/report"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

func ExampleProgress() {
	ctx := context.Background()
	pods := fake.NewClientset(pod(corev1.PodSucceeded)).CoreV1().Pods("shop")

	var out strings.Builder // given os.Stderr, a terminal shows a live table
	progress := report.NewProgress(&out)
	collector := waiter.NewCollector(ctx, waiter.CollectorOptions{OnChange: progress.Update})
	must(waiter.CollectObject[*corev1.Pod](collector, pods, waiter.Selector{Names: []string{"migrate"}}, waiter.Options{}))

	must(collector.Wait(ctx))
	collector.Stop()
	must(progress.Close())

	_, last, _ := strings.Cut(out.String(), "[1 of 1 ready] ")
	fmt.Print(last)
	// Output:
	// Pod shop/migrate Current
}

func ExampleTimeline_WriteText() {
	ctx := context.Background()
	pods := fake.NewClientset().CoreV1().Pods("shop")
	observer, err := waiter.ObserveObject[*corev1.Pod](ctx, pods, waiter.Selector{}, waiter.Options{})
	must(err)

	_, err = pods.Create(ctx, pod(corev1.PodRunning), metav1.CreateOptions{})
	must(err)
	_, err = pods.UpdateStatus(ctx, pod(corev1.PodSucceeded), metav1.UpdateOptions{})
	must(err)
	must(pods.Delete(ctx, "migrate", metav1.DeleteOptions{}))
	_, err = observer.Stop(ctx)
	must(err)

	var out strings.Builder
	must(report.NewTimeline(observer).WriteText(&out))

	times := regexp.MustCompile(` in .*| *\+[0-9.]+s +`) // they differ from run to run
	fmt.Print(times.ReplaceAllString(out.String(), ""))
	// Output:
	// Timeline: 1 object, 3 events
	// Pod shop/migrate  added
	// Pod shop/migrate  phase=Running
	// Pod shop/migrate  phase=Succeeded
	// Pod shop/migrate  deleted
}

func ExampleTimeline_WriteHTML() {
	ctx := context.Background()
	core := fake.NewClientset(pod(corev1.PodRunning)).CoreV1()
	pods, err := waiter.ObserveObject[*corev1.Pod](ctx, core.Pods("shop"), waiter.Selector{}, waiter.Options{})
	must(err)
	services, err := waiter.ObserveObject[*corev1.Service](ctx, core.Services("shop"), waiter.Selector{}, waiter.Options{})
	must(err)

	_, err = pods.Stop(ctx)
	must(err)
	_, err = services.Stop(ctx)
	must(err)

	var page strings.Builder
	must(report.NewTimeline(pods, services).WriteHTML(&page))
	fmt.Println(strings.Contains(page.String(), "phase=Running"))
	// Output: true
}

func ExampleSaveOnFailure() {
	// The body of a test. Under Ginkgo, t is GinkgoT().
	_ = func(ctx context.Context, t report.TB, client waiter.Client[*corev1.PodList]) {
		pods, err := waiter.ObserveObject[*corev1.Pod](ctx, client, waiter.Selector{Labels: "app=orders"}, waiter.Options{})
		must(err)
		report.SaveOnFailure(t, os.Getenv("ARTIFACTS"), pods)
	}
}

func pod(phase corev1.PodPhase) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "migrate"},
		Status:     corev1.PodStatus{Phase: phase},
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
