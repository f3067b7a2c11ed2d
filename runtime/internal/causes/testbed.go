package causes

import (
	"fmt"
	"slices"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// isUntouched reports whether one of Kubernetes' own controllers has yet to write an object's status. The
// controller of a custom kind may be what is tested, so its silence is a cause.
func isUntouched(i item) bool {
	v := isReady(i)
	isWaiting := v.Outcome == verdict.Pending || v.Doubt.Kind == verdict.EmptyStatus
	return isWaiting && source.IsBuiltIn(i.kind.Group) && status.Read(i.Object).Staleness().Kind == verdict.EmptyStatus
}

// testBed collects the objects that no controller has touched. On envtest that is so whether a test
// passes or fails, so they are not told as causes.
type testBed struct{ nodes []*node }

// setAside returns the tree without them.
func (b *testBed) setAside(nodes []*node) []*node {
	return slices.DeleteFunc(nodes, func(n *node) bool {
		n.children = b.setAside(n.children)
		if n.standing != untouched || len(n.events)+len(n.children) > 0 {
			return false
		}
		b.nodes = append(b.nodes, n)
		return true
	})
}

// appendTo adds one node that stands for them all.
func (b *testBed) appendTo(roots []*node) []*node {
	if len(b.nodes) == 0 {
		return roots
	}
	all := &node{}
	var names []string
	for _, n := range group(b.nodes) {
		all.count += n.count
		name := n.kind + " " + n.name
		if n.count > 1 {
			name += fmt.Sprintf(" and %d more", n.count-1)
		}
		names = append(names, fmt.Sprintf("%s (%s)", name, n.reason))
	}
	all.reason = "no controller has touched " + text.List(names, ", ", maxText/2, 0) + "; where none runs, as on envtest, that is so in passing tests too"
	return append(roots, all)
}
