package readiness

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/internal/rule"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

func isMetadata(obj object.Object) bool {
	_, ok := obj.(*metav1.PartialObjectMetadata)
	return ok
}

// needsMoreThanMetadata reports whether the kind is known, and has more to its readiness than that it exists.
func needsMoreThanMetadata(kind schema.GroupKind) bool {
	entry := rule.Lookup(kind.Group, kind.Kind)
	return entry.API != nil && entry.Method != rule.ByExistence
}

// withoutStatus is the verdict of a condition that needs a status, on an object that is only metadata.
// Such a status is not empty but unseen. client-go's metadata client does not say what the kind is.
func withoutStatus(obj object.Object) verdict.Verdict {
	const problem = "the client gives only the metadata of this %s, and no status; use a typed or dynamic client"
	if kind := obj.GetObjectKind().GroupVersionKind().GroupKind(); needsMoreThanMetadata(kind) || status.IsWithheld(obj) {
		return verdict.Of(false, fmt.Errorf(problem, kind.Kind))
	}
	return verdict.CannotEvaluate(problem, "object")
}
