package account

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/runtime/internal/causes"
	"github.com/waiter-gen/waiter-gen/runtime/internal/readiness"
	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
)

const (
	maxSubjects = 20
	maxWritten  = 2
)

// rootCause has the fields of waiter.RootCause.
type rootCause struct {
	Kind, Namespace, Name string
	Count                 int
	Reason                string
	Events, Log           []string
	Children              []rootCause
	Container             string
}

// written returns the objects that the test made or changed last, and did not poll. When a child is
// missing, the reason is in its owner.
func (a *Account) written() []*life {
	var polled []object
	for _, p := range a.polls {
		polled = append(polled, p.objects()...)
	}
	lastWrite := map[*life]sighting{}
	for _, l := range a.lives {
		obj := l.latest()
		if obj == nil || l.isGone() || l.absent && isTerminating(obj) || l.target.Is("namespaces") && obj.GetDeletionTimestamp() == nil || describeState(obj) == exists ||
			slices.ContainsFunc(polled, func(other object) bool { return other.GetUID() == obj.GetUID() }) {
			continue
		}
		for _, s := range l.sightings {
			// A test that writes a status stands in for a controller, and knows what it wrote.
			if s.isTests() && s.Verb.Writes() && s.Subresource != "status" {
				lastWrite[l] = s
			}
		}
	}
	written := filter(a.lives, func(l *life) bool { return lastWrite[l].call != nil })
	slices.SortStableFunc(written, func(x, y *life) int { return lastWrite[y].at.Compare(lastWrite[x].at) })
	return written[:min(len(written), maxWritten)]
}

// subjects returns the objects below which to look for root causes.
func (a *Account) subjects() []causes.Subject {
	var objects []object
	for _, p := range a.polls {
		for _, obj := range p.objects() {
			if !p.target.IsEvent() && (p.target.Name != "" || !readiness.ReadyOfAnyKind(obj).Holds()) {
				objects = append(objects, obj)
			}
		}
	}
	objects = objects[:min(len(objects), maxSubjects)]
	for _, l := range a.written() {
		objects = append(objects, l.latest())
	}
	var subjects []causes.Subject
	for _, group := range groupBy(objects, object.GetUID) {
		obj := group[0]
		subjects = append(subjects, causes.Subject{
			Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID(),
			Terminating: obj.GetDeletionTimestamp() != nil, Finalizers: obj.GetFinalizers(),
		})
	}
	return subjects
}

// rootCauses reads again only what the survey has not read whole.
func (s *survey) rootCauses(subjects []causes.Subject) []rootCause {
	if s.client == nil || s.isUnreachable {
		return nil // The server has gone, which is said once.
	}
	var cluster causes.Cluster
	resources := map[schema.GroupVersionKind]schema.GroupVersionResource{}
	for _, resource := range s.resources {
		kind := resource.GroupVersion().WithKind(s.account.kindOf(resource))
		resources[kind] = resource
		cluster.Kinds = append(cluster.Kinds, causes.Kind{GroupVersionKind: kind, Namespaced: true})
	}
	cluster.List = func(_ context.Context, kind schema.GroupVersionKind, namespace string, options metav1.ListOptions) (runtime.Object, error) {
		resource, known := resources[kind]
		if !known {
			resource, _ = meta.UnsafeGuessKindToResource(kind) // It is right for the kinds that the search itself knows.
		}
		target := traffic.Target{GroupVersionResource: resource, Namespace: namespace}
		c, surveyed := s.lists[target]
		if !surveyed || c != nil && c.hasMore {
			target.Labels = options.LabelSelector
			target.Fields = options.FieldSelector
			var err error
			if c, err = s.list(target); err != nil {
				return nil, err
			}
		}
		list := &unstructured.UnstructuredList{}
		if c != nil { // Otherwise the survey has said why not.
			for _, obj := range c.objects {
				list.Items = append(list.Items, *obj)
			}
		}
		return list, nil
	}
	var tree []rootCause
	tree, s.unreadBySearch = causes.Find[rootCause](s.ctx, cluster, subjects, false)
	return tree
}

// describeCauses leaves out the Events that only repeat a refusal.
func (a *Account) describeCauses() []string {
	var prune func(tree []rootCause) []rootCause
	prune = func(tree []rootCause) []rootCause {
		var kept []rootCause
		for _, cause := range tree {
			cause.Events = slices.DeleteFunc(slices.Clone(cause.Events), a.repeatsRefusal)
			cause.Children = prune(cause.Children)
			if isTestBed(cause) {
				continue
			}
			if cause.Kind == "" || cause.Reason != "" || len(cause.Events)+len(cause.Children) > 0 {
				kept = append(kept, cause)
			}
		}
		return kept
	}
	return causes.Describe(prune(a.causes), a.home)
}

func isTestBed(cause rootCause) bool { return cause.Kind == "" && cause.Reason != "" }

// describeTestBed names the objects that no controller has touched, which are no cause.
func (a *Account) describeTestBed() []string {
	return causes.Describe(filter(a.causes, isTestBed), a.home)
}

func (a *Account) describeWritten() []string {
	var lines []string
	for _, l := range a.written() {
		lines = append(lines, fmt.Sprintf("%s: %s", a.nameOf(l.target), describeState(l.latest())))
	}
	return lines
}
