// Package diagnose explains a failed wait through the objects below it, for those who hold a clientset.
// Await does the same with no set-up. It is apart from package waiter so that only its users link in a
// whole clientset.
package diagnose

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"

	"github.com/waiter-gen/waiter-gen/runtime/internal/causes"
	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

const (
	maxLogLines = 50
	maxLogBytes = 256 << 10
)

// Options adjusts [RootCauses]. The zero value reads no logs.
type Options struct {
	// LogLines asks for that many lines, at most 50, from the end of a failed container's log: in a crash
	// loop, that of its previous run. A log holds whatever the program printed, which may be a secret.
	LogLines int
}

// RootCauses returns a hook for [waiter.Options.Diagnose] that fills in [waiter.Error.RootCauses]. From
// an object of any kind it follows owner references through the workload kinds, and from a Pod to its
// claims. It needs the right to list those and Events, and names what it could not read.
func RootCauses(clientset kubernetes.Interface, options Options) func(context.Context, *waiter.Error) ([]string, error) {
	c := client{clientset, options}
	return func(ctx context.Context, failure *waiter.Error) ([]string, error) {
		cluster := causes.Cluster{List: c.list}
		switch {
		case field.IsNil(clientset):
			return nil, errors.New("RootCauses was given a nil clientset")
		case options.LogLines < 0, options.LogLines > maxLogLines:
			return nil, fmt.Errorf("LogLines is %d; set it between 0 and %d", options.LogLines, maxLogLines)
		case options.LogLines > 0:
			cluster.LogTail = c.logTail
		}
		subjects, named := causes.SubjectsOf(failure)
		failure.RootCauses, failure.Unread = causes.Find[waiter.RootCause](ctx, cluster, subjects, named)
		return nil, nil
	}
}

type client struct {
	kubernetes.Interface
	options Options
}

func (c client) list(ctx context.Context, kind schema.GroupVersionKind, namespace string, options metav1.ListOptions) (runtime.Object, error) {
	if kind.Group != "" && kind.Group != "apps" && kind.Group != "batch" {
		return c.listAnyKind(ctx, kind, namespace, options)
	}
	switch kind.Kind {
	case "CronJob":
		return c.BatchV1().CronJobs(namespace).List(ctx, options)
	case "DaemonSet":
		return c.AppsV1().DaemonSets(namespace).List(ctx, options)
	case "Deployment":
		return c.AppsV1().Deployments(namespace).List(ctx, options)
	case "Event":
		return c.CoreV1().Events(namespace).List(ctx, options)
	case "Job":
		return c.BatchV1().Jobs(namespace).List(ctx, options)
	case "Namespace":
		return c.CoreV1().Namespaces().List(ctx, options)
	case "PersistentVolume":
		return c.CoreV1().PersistentVolumes().List(ctx, options)
	case "PersistentVolumeClaim":
		return c.CoreV1().PersistentVolumeClaims(namespace).List(ctx, options)
	case "Pod":
		return c.CoreV1().Pods(namespace).List(ctx, options)
	case "ReplicaSet":
		return c.AppsV1().ReplicaSets(namespace).List(ctx, options)
	case "ReplicationController":
		return c.CoreV1().ReplicationControllers(namespace).List(ctx, options)
	case "StatefulSet":
		return c.AppsV1().StatefulSets(namespace).List(ctx, options)
	default:
		return c.listAnyKind(ctx, kind, namespace, options)
	}
}

// listAnyKind is for an owner, which may be a custom resource.
func (c client) listAnyKind(ctx context.Context, kind schema.GroupVersionKind, namespace string, options metav1.ListOptions) (runtime.Object, error) {
	served, err := c.Discovery().ServerResourcesForGroupVersion(kind.GroupVersion().String())
	if err != nil {
		return nil, err
	}
	for _, resource := range served.APIResources {
		if resource.Kind != kind.Kind || strings.Contains(resource.Name, "/") {
			continue
		}
		prefix := "/apis"
		if kind.Group == "" {
			prefix = "/api"
		}
		result := c.Discovery().RESTClient().Get().AbsPath(prefix, kind.Group, kind.Version).NamespaceIfScoped(namespace, resource.Namespaced).
			Resource(resource.Name).Param("fieldSelector", options.FieldSelector).SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
		body, _ := result.Raw() // Error has the server's own reason.
		if err := result.Error(); err != nil {
			return nil, err
		}
		list := &causes.EncodedList{}
		return list, list.UnmarshalJSON(body)
	}
	return nil, &meta.NoKindMatchError{GroupKind: kind.GroupKind()}
}

func (c client) logTail(ctx context.Context, container causes.Container) ([]string, error) {
	tailLines := int64(c.options.LogLines)
	limitBytes := int64(maxLogBytes)
	result := c.CoreV1().Pods(container.Namespace).GetLogs(container.Pod, &corev1.PodLogOptions{
		Container: container.Name, Previous: container.Previous, TailLines: &tailLines, LimitBytes: &limitBytes,
	}).Do(ctx)
	log, _ := result.Raw() // Error has the server's own reason.
	if err := result.Error(); err != nil {
		return nil, err
	}
	var lines []string
	for line := range strings.Lines(string(log)) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines[max(len(lines)-c.options.LogLines, 0):], nil
}
