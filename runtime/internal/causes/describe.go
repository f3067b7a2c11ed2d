package causes

import (
	"cmp"
	"fmt"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

// Describe returns the lines of a tree. It names a namespace only where that changes.
func Describe[T Tree[T]](tree []T, namespace string) []string {
	var lines []string
	for _, branch := range tree {
		cause := entry[T](branch)
		if cause.Kind == "" {
			lines = append(lines, cmp.Or(cause.Reason, fmt.Sprintf("and %d more", cause.Count)))
			continue
		}
		name := cause.Name
		if cause.Namespace != namespace {
			name = text.Join("/", cause.Namespace, name)
		}
		if cause.Count > 1 {
			name += fmt.Sprintf(" and %d more like it", cause.Count-1)
		}
		lines = append(lines, text.Join(": ", cause.Kind+" "+name, cause.Reason))
		for _, event := range cause.Events {
			lines = append(lines, "  "+event)
		}
		if cause.Container != "" {
			lines = append(lines, "  the log of container "+cause.Container+" ends:")
		}
		for _, line := range cause.Log {
			lines = append(lines, "  | "+line)
		}
		for _, line := range Describe(cause.Children, cause.Namespace) {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}
