package account

import (
	"cmp"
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

// The test's clean-up waits while bodies are decoded, so there are limits on how many bytes are.
const (
	roomForReads = 4 << 20
	// A suite may do everything in one namespace.
	roomForBaselines = 2 << 20
)

var errSkipped = errors.New("not decoded")

// decoder keeps each version of an object once.
type decoder struct {
	account  *Account
	versions map[versionKey]object
	// room is what is left of roomForReads.
	room int
}

type versionKey struct {
	uid                               types.UID
	apiVersion, kind, resourceVersion string
}

func newDecoder(a *Account) *decoder {
	return &decoder{account: a, versions: map[versionKey]object{}, room: roomForReads}
}

// decodeCalls decodes every write and refusal, and the end of the last wait. Of the other reads it decodes
// those that may show a change, from the latest back.
func (d *decoder) decodeCalls() {
	for _, p := range d.account.polls {
		turns := 0
		for i := len(p.reads) - 1; i >= 0 && turns < 2; i-- {
			d.decode(p.reads[i])
			if !p.reads[i].NextPage {
				turns++
			}
		}
	}
	var reads []*call
	for _, c := range slices.Backward(d.account.calls) {
		if c.Verb.Writes() || !c.Succeeded() || c.Err != nil || c.Answer.Len() == 0 {
			d.decode(c)
		} else {
			reads = append(reads, c)
		}
	}
	runs := groupBy(reads, func(c *call) traffic.Request { return c.Request })
	for _, run := range runs {
		d.decodeIfRoom(run[0])
	}
	for _, run := range runs {
		d.bisect(run)
	}
}

// bisect takes like reads. Versions never come back, so if both ends have the same ones, so has each answer
// between them, unless an object came and went, which shows in the length.
func (d *decoder) bisect(run []*call) {
	end := run[0]
	d.decodeIfRoom(end)
	d.decodeIfRoom(last(run))
	if len(run) <= 2 {
		return
	}
	length := end.Answer.Len()
	if end.NextPage || !end.isWhole() || !last(run).isWhole() || !slices.Equal(end.objects, last(run).objects) ||
		slices.ContainsFunc(run, func(c *call) bool { return c.Answer.Len() != length }) {
		d.bisect(run[:len(run)/2+1])
		d.bisect(run[len(run)/2:])
		return
	}
	for _, c := range run[1 : len(run)-1] {
		c.objects, c.hasMore, c.undecoded, c.repeats = end.objects, end.hasMore, nil, true
	}
}

func (d *decoder) decodeIfRoom(c *call) {
	if c.wasSkipped() && d.room > 0 {
		d.room -= c.Answer.Len()
		d.decode(c)
	}
}

func (d *decoder) decode(c *call) *call {
	if !c.wasSkipped() {
		return c
	}
	c.undecoded = nil
	e := c.Exchange
	if !e.Sent.IsEmpty() {
		if sent, err := e.Sent.Decode(); err == nil {
			c.sent = d.admit(c, sent, e.Verb == traffic.Patch)
		}
	}
	switch {
	case e.Code >= http.StatusBadRequest:
		c.refusal = refusalIn(e)
	case !e.Answer.IsEmpty() && e.Err == nil:
		var answer object
		if answer, c.undecoded = e.Answer.Decode(); c.undecoded == nil {
			d.fill(c, answer)
		}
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
	trueKind, _ := answer.Object[traffic.TrueKind].(string)
	d.learnKind(c.Target, trueKind)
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
		return d.admit(c, obj, false)
	}
	key := versionKey{obj.GetUID(), obj.GetAPIVersion(), obj.GetKind(), obj.GetResourceVersion()}
	if d.versions[key] == nil {
		d.versions[key] = d.admit(c, obj, false)
	}
	return d.versions[key]
}

// admit is the one way in for an object, so that no other code can come by a secret.
func (d *decoder) admit(from *call, obj object, isPatch bool) object {
	d.learnKind(from.Target, obj.GetKind())
	hider{secrets: d.account.secrets, inSecret: from.HoldsSecret(), surveyed: from.surveyed, keepsNulls: isPatch}.hideBelow(obj.Object, top, ordinary)
	return obj
}

func (d *decoder) learnKind(from traffic.Target, kind string) {
	if (from.Subresource == "" || from.Subresource == "status") && kind != "" && kind != traffic.PartialKind && kind != "DeleteOptions" {
		d.account.kinds[from.GroupResource()] = kind
	}
}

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
	room := roomForBaselines
	for _, e := range slices.Backward(earlier) {
		if !e.Succeeded() || e.DryRun || e.IsEvent() || !places.Has(place{e.GroupResource(), e.Namespace}) {
			continue
		}
		if room -= e.Answer.Size(); room < 0 {
			break
		}
		c := d.decode(newCall(e))
		for _, obj := range c.objects {
			if known := baselines[obj.GetUID()]; isWholeObject(c, obj) && (known == nil || revision(obj) > revision(known)) {
				baselines[obj.GetUID()] = obj
			}
		}
	}
	return baselines
}
