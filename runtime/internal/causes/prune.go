package causes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/runtime/internal/pod"
)

// group counts siblings with like reasons together, under the first of them, and puts the likeliest cause first.
func group(nodes []*node) []*node {
	var groups []*node
	byLikeness := map[string]*node{}
	for _, n := range nodes {
		n.children = group(n.children)
		key := n.key()
		if first := byLikeness[key]; first != nil {
			first.count += n.count
			continue
		}
		byLikeness[key] = n
		groups = append(groups, n)
	}
	slices.SortStableFunc(groups, func(a, b *node) int { return cmp.Compare(a.rank(), b.rank()) })
	return groups
}

// rank is the standing of an object, or of the likeliest cause below it.
func (n *node) rank() standing {
	switch {
	case n.standing == replaced, n.standing == dead:
		return n.standing
	case len(n.events) > 0:
		return troubled
	case len(n.children) > 0 && n.children[0].rank() == waiting:
		return min(n.standing, dead) // It says more than a bare one.
	case len(n.children) > 0:
		return min(n.standing, n.children[0].rank())
	default:
		return n.standing
	}
}

func (n *node) key() string {
	parts := []string{n.kind, cmp.Or(n.likeness, pod.WithoutName(n.reason, n.name))}
	for _, event := range n.events {
		parts = append(parts, event.Reason)
	}
	slices.Sort(parts[2:])
	for _, child := range n.children {
		parts = append(parts, "("+child.key()+")")
	}
	return strings.Join(parts, "\x00")
}

// prune replaces the siblings for which there is no room with one node that counts them. The first
// always stays, so that a branch that is begun reaches its cause.
func prune(nodes []*node, room *int) []*node {
	for i, n := range nodes {
		if i == maxSiblings || i > 0 && *room <= 0 {
			rest := &node{}
			for _, omitted := range nodes[i:] {
				rest.count += omitted.count
			}
			*room--
			return append(nodes[:i], rest)
		}
		*room -= 1 + len(n.events)
		n.children = prune(n.children, room)
	}
	return nodes
}
