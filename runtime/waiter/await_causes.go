package waiter

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/runtime/internal/causes"
)

// withRootCauses returns a Diagnose hook that runs the caller's own, if any, and then looks for root
// causes in the time that is left. It adds to those that the hook has found, which knows fewer kinds.
func (a *Awaiter) withRootCauses(own func(context.Context, *Error) ([]string, error)) func(context.Context, *Error) ([]string, error) {
	return func(ctx context.Context, failure *Error) (lines []string, err error) {
		if own != nil {
			lines, err = own(ctx, failure)
		}
		cluster := causes.Cluster{List: a.listForCauses}
		for gvk, k := range a.kinds {
			cluster.Kinds = append(cluster.Kinds, causes.Kind{GroupVersionKind: gvk, Namespaced: k.namespaced, Ready: k.readyOfUnstructured})
		}
		subjects, named := failure.subjects()
		found, unread := causes.Find[RootCause](ctx, cluster, subjects, named)
		failure.RootCauses = mergeCauses(failure.RootCauses, found)
		failure.Unread = cmp.Or(unread, failure.Unread)
		return lines, err
	}
}

// mergeCauses adds to tree the objects of more that it lacks.
func mergeCauses(tree, more []RootCause) []RootCause {
	tree = slices.Clone(tree)
	known := len(tree)
	for _, cause := range more {
		i := slices.IndexFunc(tree[:known], func(c RootCause) bool {
			return c.Kind == cause.Kind && c.Namespace == cause.Namespace && c.Name == cause.Name
		})
		switch {
		case i < 0, tree[i].isTestBed() != cause.isTestBed():
			tree = append(tree, cause)
		case cause.isTestBed():
			tree[i] = cause
		default:
			tree[i].Children = mergeCauses(tree[i].Children, cause.Children)
		}
	}
	return tree
}

func (a *Awaiter) listForCauses(ctx context.Context, gvk schema.GroupVersionKind, namespace string, options metav1.ListOptions) (runtime.Object, error) {
	reader := a.client.Reader
	// A client reads unstructured objects from the server. For typed ones, one with a cache would start an informer, for good.
	var list ObjectList = &causes.EncodedList{}
	if a.client.isFromEarlierRelease() { // Without ReadOptions, that type could start one too.
		list = &unstructured.UnstructuredList{}
	}
	setKind(list, listKind(gvk))
	if !a.client.Scheme.Recognizes(listKind(gvk)) && reader.Mapper != nil && reader.Mapper() != nil {
		// The fake would add the kind to its scheme, which other tests may be reading.
		if _, err := reader.Mapper().RESTMapping(gvk.GroupKind(), gvk.Version); err != nil {
			return nil, err
		}
	}
	selector, err := labels.Parse(options.LabelSelector)
	if err != nil {
		return nil, err
	}
	return list, reader.List(ctx, ListRequest{Namespace: namespace, Labels: selector, Raw: &options}, list)
}
