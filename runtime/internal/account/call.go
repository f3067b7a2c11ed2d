package account

import (
	"context"
	"errors"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
)

// object is any API object, as JSON has it, and with its secrets hidden.
type object = *unstructured.Unstructured

// call is an exchange with its bodies decoded.
type call struct {
	*traffic.Exchange
	// subject is the target, with the name that only a body has in the case of a create.
	subject traffic.Target
	// objects are those of the answer. They may be shared with other calls.
	objects []object
	// hasMore says that they are one page of a list, and not the last.
	hasMore bool
	// sent is the object or patch of a write.
	sent object
	// refusal is set if the server answered with an error.
	refusal   *metav1.Status
	undecoded error
	// repeats says that it is a read between two others with the same answer, and so tells nothing new.
	repeats bool
	// surveyed says that this is our own read, after the failure.
	surveyed bool
}

func newCall(e *traffic.Exchange) *call {
	return &call{Exchange: e, subject: e.Target, undecoded: errSkipped}
}

func (c *call) isTests() bool { return c.Actor == traffic.Test && !c.Informer }

// stored reports whether the call is a write that the server has kept. A review is answered, but not stored.
func (c *call) stored() bool {
	isReview := strings.HasSuffix(c.Resource, "reviews") && strings.HasPrefix(c.Group, "auth")
	return c.Verb.Writes() && c.Succeeded() && !c.DryRun && !isReview
}

// foundNothing reports whether the call is a read of one object, which was not there. A subresource may
// be missing from an object that is.
func (c *call) foundNothing() bool {
	switch {
	case c.Name == "" || c.Subresource != "":
		return false
	case c.Verb == traffic.List:
		return c.isWhole() && len(c.objects) == 0
	default:
		return c.Verb == traffic.Get && c.Code == http.StatusNotFound
	}
}

// showsGone is false for a version of the API that is not served, of which the server names no object.
func (c *call) showsGone() bool {
	return c.foundNothing() && (c.refusal == nil || c.refusal.Details != nil && c.refusal.Details.Name == c.Name)
}

// isWhole reports whether objects is all that the server answered.
func (c *call) isWhole() bool { return c.Succeeded() && c.Err == nil && c.undecoded == nil }

// wasGivenUp reports whether the client stopped waiting, as at the end of a wait or of a manager.
func (c *call) wasGivenUp() bool {
	return errors.Is(c.Err, context.Canceled) || errors.Is(c.Err, context.DeadlineExceeded)
}

func (c *call) describeUndecoded() string {
	if errors.Is(c.undecoded, traffic.ErrTooLarge) {
		return "the answer is " + c.undecoded.Error()
	}
	return "the answer does not decode: " + c.undecoded.Error()
}

func (c *call) wasSkipped() bool { return errors.Is(c.undecoded, errSkipped) }

// describeRequest says "create StatefulSet orders".
func (a *Account) describeRequest(c *call) string {
	request := string(c.Verb) + " " + a.nameOf(c.subject)
	if c.subject.Name == "" && c.Verb != traffic.Delete {
		request = strings.Replace(request, " list", "", 1)
	}
	if c.DryRun {
		request += " as a dry run"
	}
	return request
}
