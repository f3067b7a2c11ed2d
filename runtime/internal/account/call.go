package account

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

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
	// surveyed says that this is our own read, after the failure.
	surveyed bool
}

func (c *call) isTests() bool { return c.Actor == traffic.Test && !c.Informer }

// stored reports whether the call is a write that the server has kept. A review is answered, but not stored.
func (c *call) stored() bool {
	isReview := strings.HasSuffix(c.Resource, "reviews") && strings.HasPrefix(c.Group, "auth")
	return c.Verb.Writes() && c.Succeeded() && !c.DryRun && !isReview
}

// foundNothing reports whether the call is a read of one object, which was not there.
func (c *call) foundNothing() bool {
	switch {
	case c.Name == "" || c.IsStream():
		return false
	case c.Verb == traffic.List:
		return c.isWhole() && len(c.objects) == 0
	default:
		return c.Verb == traffic.Get && c.Code == http.StatusNotFound
	}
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

// decoder decodes what a poll reads again and again only once.
type decoder struct {
	account  *Account
	previous map[traffic.Request]*call
	versions map[versionKey]object
}

type versionKey struct {
	uid                               types.UID
	apiVersion, kind, resourceVersion string
}

func newDecoder(a *Account) *decoder {
	return &decoder{account: a, previous: map[traffic.Request]*call{}, versions: map[versionKey]object{}}
}

func (d *decoder) decode(e *traffic.Exchange) *call {
	c := &call{Exchange: e, subject: e.Target}
	if !e.Sent.IsEmpty() {
		if sent, err := e.Sent.Decode(); err == nil {
			c.sent = d.admit(e.Target, sent)
		}
	}
	switch previous := d.previous[e.Request]; {
	case e.Code >= http.StatusBadRequest:
		c.refusal = refusalIn(e)
	case e.Answer.IsEmpty() || e.Err != nil:
	case previous != nil && previous.undecoded == nil && bytes.Equal(previous.Answer.Bytes(), e.Answer.Bytes()):
		c.objects = previous.objects
		c.hasMore = previous.hasMore
	default:
		var answer object
		if answer, c.undecoded = e.Answer.Decode(); c.undecoded == nil {
			d.fill(c, answer)
		}
		d.previous[e.Request] = c
	}
	if e.Verb == traffic.Create && e.Name == "" {
		switch {
		case len(c.objects) > 0:
			c.subject.Name = c.objects[0].GetName()
		case c.sent != nil && c.sent.GetName() == "" && c.sent.GetGenerateName() != "":
			c.subject.Name = c.sent.GetGenerateName() + "*"
		case c.sent != nil:
			c.subject.Name = c.sent.GetName()
		}
	}
	return c
}

func (d *decoder) fill(c *call, answer object) {
	kind, isList := strings.CutSuffix(answer.GetKind(), "List")
	items, hasItems := answer.Object["items"]
	switch {
	case answer.GetKind() == "Status", answer.GetKind() == "Table":
	case !isList || !hasItems:
		c.objects = []object{d.admitOnce(c, answer)}
	default:
		d.learnKind(c.Target, kind)
		c.hasMore = answer.GetContinue() != ""
		list, _ := items.([]any)
		for _, item := range list {
			if content, ok := item.(map[string]any); ok {
				obj := &unstructured.Unstructured{Object: content}
				obj.SetAPIVersion(answer.GetAPIVersion()) // The items of a built-in kind do not say.
				obj.SetKind(kind)
				c.objects = append(c.objects, d.admitOnce(c, obj))
			}
		}
	}
}

func (d *decoder) admitOnce(c *call, obj object) object {
	// The write that removes the last finalizer is answered with the version before it.
	if c.Verb.Writes() || obj.GetUID() == "" || obj.GetResourceVersion() == "" {
		return d.admit(c.Target, obj)
	}
	key := versionKey{obj.GetUID(), obj.GetAPIVersion(), obj.GetKind(), obj.GetResourceVersion()}
	if d.versions[key] == nil {
		d.versions[key] = d.admit(c.Target, obj)
	}
	return d.versions[key]
}

// admit is the one way in for an object, so that no other code can come by a secret.
func (d *decoder) admit(from traffic.Target, obj object) object {
	d.learnKind(from, obj.GetKind())
	d.account.secrets.hideIn(from, obj)
	return obj
}

func (d *decoder) learnKind(from traffic.Target, kind string) {
	if (from.Subresource == "" || from.Subresource == "status") && kind != "" && kind != partialKind && kind != "DeleteOptions" {
		d.account.kinds[from.GroupResource()] = kind
	}
}

// partialKind is the kind of an answer that has only metadata.
const partialKind = "PartialObjectMetadata"

// refusalIn makes up a Status for an error that has none, as from a proxy. Such a body might hold anything.
func refusalIn(e *traffic.Exchange) *metav1.Status {
	status := &metav1.Status{}
	if body, err := e.Answer.Decode(); err == nil && body.GetKind() == "Status" {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(body.Object, status) // What it did read will do.
	}
	status.Message = cmp.Or(status.Message, fmt.Sprint(e.Code, " ", http.StatusText(e.Code)))
	return status
}

// baselines returns the last version, from before the test, of the objects that the test may have changed.
func (d *decoder) baselines(earlier, during []*traffic.Exchange) map[types.UID]object {
	type place struct {
		resource  schema.GroupResource
		namespace string
	}
	places := sets.New[place]()
	for _, e := range during {
		places.Insert(place{e.GroupResource(), e.Namespace})
	}
	baselines := map[types.UID]object{}
	room := 4 << 20 // A suite may do everything in one namespace.
	for _, e := range slices.Backward(earlier) {
		if !e.Succeeded() || e.DryRun || e.IsEvent() || !places.Has(place{e.GroupResource(), e.Namespace}) {
			continue
		}
		if room -= e.Answer.Size(); room < 0 {
			break
		}
		c := d.decode(e)
		for _, obj := range c.objects {
			if known := baselines[obj.GetUID()]; isWholeObject(c, obj) && (known == nil || revision(obj) > revision(known)) {
				baselines[obj.GetUID()] = obj
			}
		}
	}
	return baselines
}
