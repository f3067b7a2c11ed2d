package stream

import (
	"errors"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

var (
	errWatchClosed  = errors.New("the watch closed")
	errWatchStalled = errors.New("the watch went silent")
	errCachedReads  = errors.New("the client lists from a cache but watches the server, which cannot stream lists, so events would be lost " +
		"between the two; pass the cache itself, or a client without Options.Cache")
	errUnsampled      = errors.New("the next read was overdue")
	errWatchLate      = errors.New("the watch opened late, and cannot replay what it missed")
	errToldToRetry    = errors.New("the server refused the request and asked for it to be repeated later, as with 429 Too Many Requests")
	errAnswerWithheld = errors.New("the server answered, but the client gave no result; either the server refused the request and asked for it " +
		"to be repeated later, as with 429 Too Many Requests, or the response is very slow")
	errCacheStopped = errors.New("the cache has stopped, so it no longer follows the server; keep it running for as long as the call")
	// errMayHaveNamespace looks like an unserved resource, so that a List is tried next.
	errMayHaveNamespace = apierrors.NewGenericServerResponse(http.StatusNotFound, http.MethodGet, schema.GroupResource{}, "", "", 0, false)
	// errVerbRefused ends a step whose verb has just been ruled out. The next step picks another.
	errVerbRefused = errors.New("the server refused one way to read")
)

// fatalError marks an error that no retry can mend, such as an object of the wrong Go type.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

// isExpired reports whether the server cannot serve the resourceVersion asked for: it is too old
// (410) or, as after a restart, newer than the server's cache (504).
func isExpired(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) ||
		apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
}

// isRefused reports a 403 or a 405, which rule out one verb but may leave the others.
func isRefused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err)
}

// isUnserved reports whether the resource is unknown. For the error of a Get, check source.IsAbsent first.
func isUnserved(err error) bool { return source.IsUnserved(err) }

// isUndecodable recognises the Error event that client-go makes up when it cannot read a watch, and a source's like of it.
func isUndecodable(err error) bool {
	return apierrors.HasStatusCause(err, "ClientWatchDecoding") || errors.As(err, new(source.UndecodableError))
}

// isOverloadOrOutage reports a 429, a 503 or a failed connection, none of which says anything
// about the request itself.
func isOverloadOrOutage(err error) bool {
	var transport *url.Error
	return apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) || errors.As(err, &transport)
}

// isPermanent reports a 4xx other than 408 and 429, a type that the client cannot map to a kind, or
// objects that it is set up not to see.
func isPermanent(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return runtime.IsNotRegisteredError(err) || runtime.IsMissingKind(err) || runtime.IsMissingVersion(err) || source.IsOutOfReach(err)
	}
	code := status.Status().Code
	return code >= 400 && code < 500 && code != http.StatusRequestTimeout && code != http.StatusTooManyRequests
}

// isTransient reports whether the same request is worth repeating, with nothing else to be done first.
func isTransient(err error) bool {
	return !errors.As(err, new(fatalError)) && !errors.Is(err, errVerbRefused) && !isUnserved(err) && !isPermanent(err)
}

// explainTimeout returns errToldToRetry for a request that the server answered early and that timed out all
// the same. client-go hides a 429 or 5xx with Retry-After: it sleeps, repeats the request, and reports only
// the end of the context.
func explainTimeout(err error, call *request) error {
	if source.IsThrottled(err) && call.wasAnsweredEarly() && !source.FailedInBody(err) {
		return errToldToRetry
	}
	return err
}
