package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/waiter-gen/waiter-gen/runtime/journal"
)

const (
	bareConfig = "the bare config"
	// journalLimit is the limit on memory that docs/journal.md states, in MiB.
	journalLimit = 64
)

// scriptedTest is a test that fails when it is told to.
type scriptedTest struct {
	failed  bool
	cleanup func()
	report  string
}

func (t *scriptedTest) Cleanup(f func())                { t.cleanup = f }
func (t *scriptedTest) Failed() bool                    { return t.failed }
func (t *scriptedTest) Helper()                         {}
func (t *scriptedTest) Logf(format string, args ...any) { t.report = fmt.Sprintf(format, args...) }
func (t *scriptedTest) Name() string                    { return "bench" }

// journalled returns a journal in which a test is running.
func journalled() (*journal.Journal, *scriptedTest) {
	j, t := journal.New(journal.Options{}), &scriptedTest{}
	j.ReportOnFailure(t)
	return j, t
}

func (b *bench) journal(ctx context.Context) ([]line, error) {
	namespace, err := b.cluster.newPods(ctx, b.listedPods)
	if err != nil {
		return nil, err
	}
	var lines []line
	for _, part := range []func(context.Context, string) ([]line, error){b.journalOverhead, b.journalMemory, b.journalReport} {
		more, err := part(ctx, namespace)
		if err != nil {
			return nil, err
		}
		lines = append(lines, more...)
	}
	return lines, nil
}

func (b *bench) journalOverhead(ctx context.Context, namespace string) ([]line, error) {
	get := func(pods corev1client.PodInterface) error {
		_, err := pods.Get(ctx, objectName(0), metav1.GetOptions{})
		return err
	}
	list := func(pods corev1client.PodInterface) error {
		all, err := pods.List(ctx, metav1.ListOptions{})
		if err == nil && len(all.Items) != b.listedPods {
			return fmt.Errorf("listed %d Pods", len(all.Items))
		}
		return err
	}
	trial := func(config *rest.Config, read func(corev1client.PodInterface) error) func() (sample, error) {
		pods := corev1client.NewForConfigOrDie(config).Pods(namespace)
		return func() (sample, error) {
			start := time.Now()
			err := read(pods)
			return sample{Time: since(start)}, err
		}
	}
	j, _ := journalled()
	bare := b.cluster.plane.Config()
	var ourGet, bareGet, ourList, bareList sample
	err := errors.Join(
		race(20*b.manyRounds, contender{us, &ourGet, trial(j.ForTest(bare), get)}, contender{bareConfig, &bareGet, trial(bare, get)}),
		race(b.manyRounds, contender{us, &ourList, trial(j.ForTest(bare), list)}, contender{bareConfig, &bareList, trial(bare, list)}))
	return []line{
		compare("A Get", ourGet.Time, bareConfig, bareGet.Time).within(1.05),
		compare(fmt.Sprintf("A List of %v Pods", count(b.listedPods)), ourList.Time, bareConfig, bareList.Time).within(1.15),
	}, err
}

// playback answers every request with one body, in the server's place.
type playback func() io.Reader

func (p playback) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Body: io.NopCloser(p())}, nil
}

// endless is a body that takes no memory.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

// journalMemory plays back a real Pod, since 100,000 real writes would take the server minutes.
func (b *bench) journalMemory(ctx context.Context, namespace string) ([]line, error) {
	pod, err := b.cluster.admin.RESTClient().Get().Namespace(namespace).Resource("pods").Name(objectName(0)).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	j, _ := journalled()
	before := footprint().Memory
	config := &rest.Config{Host: "http://127.0.0.1", QPS: -1, Transport: playback(func() io.Reader { return strings.NewReader(string(pod)) })}
	test, operator := corev1client.NewForConfigOrDie(j.ForTest(config)).RESTClient(), corev1client.NewForConfigOrDie(j.For("operator", config)).RESTClient()
	for i := range b.journalled {
		request := []*rest.Request{
			test.Get().Resource("pods"), test.Put().Resource("pods").Body(pod), operator.Put().Resource("pods").Body(pod),
			test.Put().Resource("secrets").Body(fmt.Append(nil, i)),
		}[i%4]
		if _, err := request.Namespace(namespace).Name(objectName(i)).DoRaw(ctx); err != nil {
			return nil, err
		}
	}
	many := footprint().Memory - before

	config.Transport = playback(func() io.Reader { return endless{} })
	stream, err := kubernetes.NewForConfigOrDie(j.ForTest(config)).CoreV1().RESTClient().Get().Resource("pods").Stream(ctx)
	if err != nil {
		return nil, err
	}
	_, err = io.CopyN(io.Discard, stream, 2*journalLimit<<20)
	huge := footprint().Memory - before
	return []line{
		figure(fmt.Sprintf("Memory after %v requests", count(b.journalled)), many).inAtMostMiB(journalLimit),
		figure(fmt.Sprintf("The same, then %d MiB into one answer", 2*journalLimit), huge).inAtMostMiB(journalLimit),
	}, errors.Join(err, stream.Close())
}

// journalReport times a test with ten times the requests and bytes of a large spec of a real operator.
func (b *bench) journalReport(ctx context.Context, _ string) ([]line, error) {
	var ours sample
	requests := 0
	err := race(b.fewRounds, contender{us, &ours, func() (sample, error) {
		namespace, err := b.cluster.newNamespace(ctx)
		if err != nil {
			return sample{}, err
		}
		j, t := journalled()
		config := b.cluster.plane.Config()
		config.ContentType = runtime.ContentTypeJSON // It is the slowest to decode.
		test, operator := corev1client.NewForConfigOrDie(j.ForTest(config)).Pods(namespace), corev1client.NewForConfigOrDie(j.For("operator", config)).Pods(namespace)
		const requestsForEach = 4
		pods := max(b.journalled/250, 1)
		requests = pods * requestsForEach
		for i := range pods {
			pod := newPod(i, true)
			pod.Annotations = map[string]string{"padding": strings.Repeat("x", 1700)}
			status := pod.Status
			if pod, err = operator.Create(ctx, pod, metav1.CreateOptions{}); err == nil {
				pod.Status = status
				_, err = test.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
			}
			if err != nil {
				return sample{}, err
			}
			for range 2 {
				if _, err := test.Get(ctx, pod.Name, metav1.GetOptions{}); err != nil {
					return sample{}, err
				}
			}
		}
		t.failed = true
		start := time.Now()
		t.cleanup()
		if !strings.Contains(t.report, string(corev1.PodRunning)) || strings.Contains(t.report, "dropped") {
			return sample{}, errors.New("the report is not whole:\n" + t.report)
		}
		return sample{Time: since(start)}, nil
	}})
	return []line{figure(fmt.Sprintf("The report of %v requests, with its reads", count(requests)), ours.Time).inAtMost(1)}, err
}
