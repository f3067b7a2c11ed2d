package waiter

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// objectVersion places one copy of an object in that object's history. The zero value is of no object.
type objectVersion struct {
	uid             types.UID
	generation      int64
	resourceVersion string
}

func objectVersionOf(obj Object) objectVersion {
	return objectVersion{uid: obj.GetUID(), generation: obj.GetGeneration(), resourceVersion: obj.GetResourceVersion()}
}

// isAheadOf says how obj is an earlier version of the same object, as a cache may have, if it is.
func (v objectVersion) isAheadOf(obj Object) verdict.Doubt {
	if v.uid == "" || obj.GetUID() != v.uid {
		return verdict.Doubt{}
	}
	order, err := resourceversion.CompareResourceVersion(obj.GetResourceVersion(), v.resourceVersion)
	switch {
	case obj.GetGeneration() < v.generation:
		doubt := olderCopy("generation", obj.GetGeneration(), v.generation)
		if err == nil && order >= 0 {
			doubt.Text += "; the server never had the version that was passed in, as after a dry run, so read the object again first"
		}
		return doubt
	case err == nil && order < 0: // A write of the status, of metadata or of a kind without generations shows only here.
		return olderCopy("resourceVersion", obj.GetResourceVersion(), v.resourceVersion)
	default:
		return verdict.Doubt{}
	}
}

// replace makes the object that into points to a copy of obj.
func replace(into, obj runtime.Object) {
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(obj.DeepCopyObject()).Elem())
}

// objectVariable is the caller's object.
type objectVariable struct{ into, latest Object }

func (v *objectVariable) note(change stream.Change) {
	v.latest = change.Obj
	v.show() // Conditions may read it.
}

func (v *objectVariable) show() {
	if v.latest != nil {
		replace(v.into, v.latest)
	}
}

// maxCopiedAfresh is the longest list of which each run of a body gets new copies. In a longer one, only
// the objects that have changed are copied again.
const maxCopiedAfresh = 100

// listVariable is the caller's list.
type listVariable struct {
	into ObjectList
	// selected is in order of namespace and name.
	selected []listedObject
	// items is the slice that the list was last given.
	items reflect.Value
}

type listedObject struct{ obj, copied Object }

func (v *listVariable) note(change stream.Change) {
	i, found := slices.BinarySearchFunc(v.selected, change.Obj, func(l listedObject, obj object.Object) int { return object.Compare(l.obj, obj) })
	switch {
	case change.Type == stream.Deleted:
		v.selected = slices.Delete(v.selected, i, i+1)
	case found:
		v.selected[i] = listedObject{obj: change.Obj}
	default:
		v.selected = slices.Insert(v.selected, i, listedObject{obj: change.Obj})
	}
}

func (v *listVariable) show() {
	list := reflect.ValueOf(v.into)
	kind := v.into.GetObjectKind().GroupVersionKind()
	list.Elem().SetZero()
	setKind(v.into, kind)
	field := list.Elem().FieldByName("Items")
	n := len(v.selected)
	switch {
	case n <= maxCopiedAfresh:
		v.items = reflect.MakeSlice(field.Type(), n, n)
	case !v.items.IsValid() || v.items.Cap() < n:
		v.items = reflect.MakeSlice(field.Type(), n, n+n/4)
	}
	v.items = v.items.Slice(0, n)
	for i := range v.selected {
		l := &v.selected[i]
		if l.copied == nil || n <= maxCopiedAfresh {
			l.copied = object.Clone(l.obj)
		}
		item := reflect.ValueOf(l.copied)
		if field.Type().Elem().Kind() != reflect.Pointer {
			item = item.Elem()
		}
		v.items.Index(i).Set(item)
	}
	field.Set(v.items.Slice3(0, n, n))
}
