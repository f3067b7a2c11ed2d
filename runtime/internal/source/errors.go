package source

import (
	"context"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
)

// IsUnserved reports whether the server, or controller-runtime's RESTMapper, does not know the
// resource. The error of a Get also matches if only the object is missing.
func IsUnserved(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// UnservedGroup returns the API group that the error for an unserved resource names, or "".
func UnservedGroup(err error) string {
	var kind *meta.NoKindMatchError
	var resource *meta.NoResourceMatchError
	var status apierrors.APIStatus
	switch {
	case errors.As(err, &kind):
		return kind.GroupKind.Group
	case errors.As(err, &resource):
		return resource.PartialResource.Group
	case errors.As(err, &status) && status.Status().Details != nil:
		return status.Status().Details.Group
	default:
		return ""
	}
}

// IsAbsent tells the 404 for a missing object from the 404 for a path that the server does not know.
func IsAbsent(err error, name string) bool {
	var status apierrors.APIStatus
	if !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) || !errors.As(err, &status) {
		return false
	}
	details := status.Status().Details
	return details != nil && details.Name == name
}

// The errors below have no type, or none that this module can import. Every phrase of client-go's or
// controller-runtime's that the runtime relies on is here, and test/compat checks each on every release.

// IsOutOfReach reports whether a controller-runtime client is set up not to see what was asked for:
// by a cache's DefaultNamespaces or ReaderFailOnMissingInformer, or by NewNamespacedClient.
func IsOutOfReach(err error) bool {
	return says(err, "unknown namespace for the cache") || says(err, " is not cached") || says(err, "does not match the namespace")
}

// IsCacheNotStarted recognises controller-runtime's ErrCacheNotStarted.
func IsCacheNotStarted(err error) bool { return says(err, "the cache is not started") }

// IsThrottled reports whether a request missed its deadline, or was told by a rate limiter that it would.
func IsThrottled(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || says(err, "rate limiter") || says(err, "would exceed context deadline")
}

// NeedsNamespace reports whether a client for all namespaces was asked to Get a name.
func NeedsNamespace(err error) bool { return says(err, "an empty namespace may not be set") }

// FailedInBody reports whether an answer began, and could not be read to its end.
func FailedInBody(err error) bool { return says(err, "response body") }

// NoPaging is the continue token with which controller-runtime's cache answers a List that has a limit.
const NoPaging = "continue-not-supported"

// says ignores the errors of a server, whose text may be anything.
func says(err error, phrase string) bool {
	return err != nil && apierrors.ReasonForError(err) == "" && strings.Contains(err.Error(), phrase)
}
