package waiter

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/causes"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
	"github.com/waiter-gen/waiter-gen/runtime/internal/status"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// EventLike says which Events will do for [ObjectHandle.UntilEvent]. An empty field matches anything.
type EventLike struct {
	// Type is "Normal" or "Warning".
	Type   string
	Reason string
	// Message is a substring.
	Message string
}

func (like EventLike) matches(event *corev1.Event) bool {
	return cmp.Or(like.Type, event.Type) == event.Type && cmp.Or(like.Reason, event.Reason) == event.Reason && strings.Contains(event.Message, like.Message)
}

func (like EventLike) describe() string {
	described := text.Join(" ", "Event", like.Type, like.Reason)
	if like.Message != "" {
		described += fmt.Sprintf(" with %q in its message", like.Message)
	}
	return described
}

var coreEvent = corev1.SchemeGroupVersion.WithKind("Event")

// untilEvent polls. An Event lasts, so a watch would miss no fewer, and each poll can follow the name to a new UID.
func (t awaitTarget) untilEvent(ctx context.Context, like EventLike) error {
	id, err := t.identify()
	if err != nil {
		return err
	}
	options, err := t.optionsFor(eventWait)
	if err != nil {
		return err
	}
	ctx, cancel := bounded(ctx, &options, 0)
	defer cancel()
	events := &objectEvents{Awaiter: t.Awaiter, id: id, uid: cmp.Or(options.UID, id.given.uid), reader: t.newBypass(id.kind, id.key.Namespace)}
	options.UID = ""

	kind := kindInfo{gvk: coreEvent, item: reflect.TypeFor[*corev1.Event](), status: status.Read}
	b := binding{item: kind.item, source: source.Source{List: events.list, Convert: func(obj runtime.Object) (object.Object, error) { return object.Convert(obj, kind.item) }}}
	c, err := newBoundCall(eventWait, kind, b, Selector{}, options, []verdict.Check{func(obj object.Object) verdict.Verdict {
		return verdict.Of(like.matches(obj.(*corev1.Event)), nil)
	}})
	if err != nil {
		return err
	}
	c.config.PollQuicklyAtFirst = true
	w := newWait(ctx, c, 0)
	err = w.run(ctx, &eventGoal{newListGoal(w, AtLeast(1)), events, like})
	if obj := events.subject.Load(); obj != nil {
		t.showLast(id, *obj)
	}
	return err
}

// objectEvents lists the Events about one object.
type objectEvents struct {
	*Awaiter
	id identity
	// uid is empty if whichever object has the name is meant.
	uid    types.UID
	reader *bypass
	// subject is the last version seen of the object that is meant.
	subject atomic.Pointer[Object]
}

func (o *objectEvents) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	obj, err := o.reader.get(ctx, o.id.key.Name)
	switch {
	case err == nil && cmp.Or(o.uid, obj.GetUID()) == obj.GetUID():
		o.subject.Store(&obj)
	case err != nil && o.uid == "" && !source.IsUnserved(err):
		return nil, err
	}
	uid := o.uid
	if subject := o.subject.Load(); subject != nil {
		uid = (*subject).GetUID()
	} else if uid == "" {
		return &corev1.EventList{}, nil
	}

	// A server has every Event under both APIs. A fake keeps them apart, and a role may grant only one.
	events, remote, err := source.Traced(ctx, func(ctx context.Context) ([]corev1.Event, error) { return o.read(ctx, coreEvent, "involvedObject") })
	if newer := eventsv1.SchemeGroupVersion.WithKind("Event"); apierrors.IsForbidden(err) || !remote && err == nil && o.client.Scheme.Recognizes(newer) {
		if more, newerErr := o.read(ctx, newer, "regarding"); newerErr == nil {
			events = append(events, more...)
			err = nil
		}
	}
	kind, key := o.id.kind.gvk.Kind, o.id.key
	uids := causes.UIDsInEvents(kind, key.Namespace, key.Name, uid)
	return &corev1.EventList{Items: slices.DeleteFunc(events, func(event corev1.Event) bool {
		about := event.InvolvedObject
		return about.Name != key.Name || about.Kind != kind || !slices.Contains(uids, about.UID)
	})}, err
}

func (o *objectEvents) read(ctx context.Context, api schema.GroupVersionKind, reference string) ([]corev1.Event, error) {
	list := &unstructured.UnstructuredList{}
	setKind(list, listKind(api))
	selector := fields.AndSelectors(fields.OneTermEqualSelector(reference+".kind", o.id.kind.gvk.Kind), fields.OneTermEqualSelector(reference+".name", o.id.key.Name))
	request := ListRequest{Namespace: o.id.key.Namespace, Labels: labels.Everything(), Raw: &metav1.ListOptions{FieldSelector: selector.String()}}
	if err := o.client.Reader.List(source.PastCache(ctx), request, list); err != nil {
		return nil, err
	}
	events := make([]corev1.Event, len(list.Items))
	for i := range list.Items {
		event, err := causes.ReadEvent(&list.Items[i])
		if err != nil {
			return nil, err
		}
		events[i] = *event
	}
	return events, nil
}

// eventGoal is a list of Events, explained as a wait on the object that they are about.
type eventGoal struct {
	*listGoal
	events *objectEvents
	like   EventLike
}

func (g *eventGoal) explain(e *Error) {
	id := g.events.id
	e.GVK, e.Namespace, e.Name = id.kind.gvk, id.key.Namespace, id.key.Name
	e.Selector = ""
	e.Polling = false
	e.Goal = text.Line(g.like.describe(), maxName)
	e.phrase = "has no " + e.Goal
	if obj := g.events.subject.Load(); obj != nil {
		report := e.keepDetails((&call{kindInfo: id.kind.kindInfo}).report(e.GVK.Kind, judgedObject{obj: *obj}))
		e.Object = &report
	}
	e.isShort = e.Listed && e.Object == nil
	var events []*corev1.Event
	for _, m := range g.objects {
		events = append(events, m.obj.(*corev1.Event))
	}
	slices.SortFunc(events, func(a, b *corev1.Event) int {
		return cmp.Or(causes.LastSeen(a).Compare(causes.LastSeen(b)), cmp.Compare(a.Name, b.Name))
	})
	if omitted := len(events) - maxOffenders; omitted > 0 {
		e.events = []string{fmt.Sprint(omitted, " earlier ones are not shown")}
		events = events[omitted:]
	}
	for _, event := range events {
		e.events = append(e.events, causes.DescribeEvent(text.Join(" ", event.Type, event.Reason), event))
	}
	if e.events == nil && e.Listed && (e.Object != nil || g.events.uid != "") {
		e.events = []string{"none"}
	}
}
