// Package causes looks below the objects of a failed wait for what keeps them from being ready, or from
// going away. What it finds explains a failure, and never decides one.
//
// A search walks owner references (walk.go) over one List for each kind and namespace (read.go, list.go), puts
// each object into words (pod.go, deletion.go, events.go), sets aside what only the test bed explains
// (testbed.go), and cuts the tree down to one screen (prune.go).
package causes

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// The limits of one search. docs/causes.md states them.
const (
	maxLists      = 60
	maxOtherKinds = 30
	maxDepth      = 8
	maxSiblings   = 5
	maxEvents     = 3
	maxListed     = 10_000
	pageSize      = 1000
	maxDecoded    = 500
	maxLogs       = 3
	maxName       = 320
	maxText       = 600

	// MaxLines is the size of a tree past which no new branch is begun.
	MaxLines = 16
)

// Cluster is what a search may read.
type Cluster struct {
	// List returns a typed, unstructured or [*EncodedList]. It need not honour the options.
	List func(ctx context.Context, kind schema.GroupVersionKind, namespace string, options metav1.ListOptions) (runtime.Object, error)
	// Kinds are followed beside the workload kinds.
	Kinds []Kind
	// LogTail, if set, returns the last lines of a container's log.
	LogTail func(ctx context.Context, container Container) ([]string, error)
}

// Kind is a kind of object that may have an owner.
type Kind struct {
	schema.GroupVersionKind
	Namespaced bool
	// Ready is nil for the rule that the kind has without generated code.
	Ready verdict.Check
}

// Container names a run of a container.
type Container struct {
	Namespace, Pod, Name string
	// Previous means the run before the current one.
	Previous bool
}

// Subject is an object that a wait failed on, as its error has it. Its group is not known.
type Subject struct {
	Kind, Namespace, Name string
	UID                   types.UID
	Terminating           bool
	Finalizers            []string
	// Owners is set if the wait was for the object to go.
	Owners []metav1.OwnerReference
	// IsMissing says that the object was not there, or, without a Name, that a list was short. Waited is how long.
	IsMissing bool
	Waited    time.Duration
}

// SubjectsOf returns the subjects of a *waiter.Error, and whether its headline names the only one. Package
// waiter sets it, so that package diagnose can know what an Error does not export.
var SubjectsOf func(failure any) (subjects []Subject, named bool)

// Tree is waiter.RootCause, which this package cannot import.
type Tree[T any] interface{ ~entry[T] }

type entry[T any] = struct {
	Kind, Namespace, Name string
	Count                 int
	Reason                string
	Events, Log           []string
	Children              []T
	Container             string
}

type searchKey struct{}

// AsSearch marks the requests that explain a failure, so that a journal does not take them for the test's.
func AsSearch(ctx context.Context) context.Context { return context.WithValue(ctx, searchKey{}, true) }

// IsSearch reports whether ctx has the mark of [AsSearch].
func IsSearch(ctx context.Context) bool { return ctx.Value(searchKey{}) != nil }

// Find returns the causes below the subjects, and a line on what it could not read. It returns when ctx
// ends, even if the client does not. If named is set, the error's headline names the only subject, which
// then gets an entry only if there is more to say of it.
func Find[T Tree[T]](ctx context.Context, cluster Cluster, subjects []Subject, named bool) (tree []T, unread string) {
	ctx, cancel := source.WithinGrace(source.PastCache(AsSearch(ctx)))
	s := &search{reader: newReader(ctx, cluster), alone: len(subjects) == 1, seen: map[types.UID]bool{}, unread: map[*node]bool{}}
	defer s.finish()
	defer cancel()
	var roots []*node
	for _, subject := range subjects {
		if subject.UID != "" && !subject.IsMissing && !s.seen[subject.UID] { // It may lie below an earlier one.
			roots = append(roots, s.explainSubject(subject))
		}
	}
	roots = group(roots)
	s.addOwnEvents(roots)
	var bed testBed
	roots = bed.setAside(roots)
	if named && len(roots) == 1 && roots[0].reason == "" && roots[0].events == nil {
		roots = roots[0].children
	}
	roots = slices.DeleteFunc(roots, func(n *node) bool { return n.reason == "" && len(n.events)+len(n.children) == 0 })
	room := MaxLines
	roots = prune(append(roots, s.warningsBeside(subjects)...), &room)
	s.addLogs(roots)
	return export[T](bed.appendTo(roots)), text.Line(s.String(), maxText)
}

func export[T Tree[T]](nodes []*node) []T {
	var tree []T
	for _, n := range nodes {
		var events, log []string
		for _, e := range n.events {
			events = append(events, text.Line(describeEvent(e), maxText))
		}
		var container string
		for _, line := range n.log {
			container = text.Line(n.failed.Name, maxName)
			log = append(log, text.Line(line, maxName))
		}
		tree = append(tree, T{
			Kind: text.Line(n.kind, maxName), Namespace: text.Line(n.namespace, maxName), Name: text.Line(n.name, maxName),
			Count: n.count, Reason: text.Line(n.reason, maxText), Events: events, Log: log, Children: export[T](n.children), Container: container,
		})
	}
	return tree
}
