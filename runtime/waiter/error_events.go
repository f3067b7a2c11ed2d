package waiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/waiter-gen/waiter-gen/runtime/internal/causes"
)

// WarningEvents returns a hook for [Options.Diagnose] that adds the most recent Warning Events about
// the object, or about the offenders of a set. It makes one List with the given client, such as
// clientset.CoreV1().Events(namespace).
func WarningEvents(events Client[*corev1.EventList]) func(context.Context, *Error) ([]string, error) {
	return func(ctx context.Context, failure *Error) ([]string, error) {
		if events == nil {
			return nil, errors.New("WarningEvents was given a nil client")
		}
		objects := failure.Offenders
		selector := fields.Set{"type": corev1.EventTypeWarning}
		if failure.Object != nil {
			objects = []ObjectReport{*failure.Object}
			selector["involvedObject.name"] = failure.Object.Name
		}
		if len(objects) == 0 {
			return nil, nil
		}
		list, err := events.List(ctx, metav1.ListOptions{FieldSelector: selector.AsSelector().String()})
		if err != nil {
			return nil, err
		}
		var warnings []*corev1.Event
		for i := range list.Items {
			event := &list.Items[i]
			if event.Type == corev1.EventTypeWarning && slices.ContainsFunc(objects, func(r ObjectReport) bool { return r.isSubjectOf(event.InvolvedObject) }) {
				warnings = append(warnings, event)
			}
		}
		slices.SortFunc(warnings, func(a, b *corev1.Event) int {
			return cmp.Or(causes.LastSeen(b).Compare(causes.LastSeen(a)), cmp.Compare(a.Name, b.Name))
		})
		var lines []string
		for _, event := range head(warnings, maxItems) {
			lines = append(lines, causes.DescribeEvent(fmt.Sprintf("Warning %s on %s", event.Reason, event.InvolvedObject.Name), event))
		}
		return lines, nil
	}
}

// isSubjectOf reports whether ref names this object, and not an earlier one of the same name.
func (r *ObjectReport) isSubjectOf(ref corev1.ObjectReference) bool {
	sameUID := ref.UID == "" || r.UID == "" || slices.Contains(causes.UIDsInEvents(r.Kind, r.Namespace, r.Name, r.UID), ref.UID)
	return ref.Kind == r.Kind && ref.Namespace == r.Namespace && ref.Name == r.Name && sameUID
}
