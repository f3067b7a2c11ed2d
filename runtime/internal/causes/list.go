package causes

import (
	"bytes"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

// EncodedList is an unstructured list that leaves its items as JSON. A search needs few of those that it
// lists, and to decode them all takes ten times the memory. A client that does not use JSON fills in Items.
type EncodedList struct {
	unstructured.UnstructuredList
	encoded []encodedItem
}

// encodedItem is a part of an answer's body, which no client uses again.
type encodedItem []byte

func (e *encodedItem) UnmarshalJSON(data []byte) error {
	*e = data
	return nil
}

// UnmarshalJSON keeps data.
func (l *EncodedList) UnmarshalJSON(data []byte) error {
	var list struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []encodedItem   `json:"items"`
	}
	err := utiljson.Unmarshal(data, &list)
	l.SetGroupVersionKind(list.GroupVersionKind())
	l.SetContinue(list.Metadata.Continue)
	l.encoded = list.Items
	return err
}

// item is an object with its kind, which a typed one does not tell.
type item struct {
	object.Object
	kind Kind
}

// listed is an object as the client gave it, until it is needed.
type listed struct {
	encoded encodedItem
	obj     object.Object
}

// listing is the answer to a query.
type listing struct {
	kind    Kind
	objects []listed
	// isWhole is false if the List failed or was cut short.
	isWhole bool
	// note records what could not be read.
	note func(what string, err error)
}

// add takes one page.
func (l *listing) add(page runtime.Object) error {
	if list, ok := page.(*EncodedList); ok {
		for _, encoded := range list.encoded {
			l.objects = append(l.objects, listed{encoded: encoded})
		}
		page = &list.UnstructuredList
	}
	return meta.EachListItem(page, func(raw runtime.Object) error {
		if obj, ok := raw.(object.Object); ok {
			l.objects = append(l.objects, listed{obj: obj})
		}
		return nil
	})
}

// find returns, in order, the objects that keep accepts. Each of them has one of the words in its JSON.
func (l *listing) find(keep func(object.Object) bool, words ...string) []item {
	var candidates []*listed
	for i := range l.objects {
		if o := &l.objects[i]; o.obj != nil || o.mentions(words...) {
			candidates = append(candidates, o)
		}
	}
	if len(candidates) > maxDecoded {
		slices.SortStableFunc(candidates, func(a, b *listed) int { return trueFirst(a.mayBeUnwell(), b.mayBeUnwell()) })
	}
	var found []item
	decoded := 0
	for _, o := range candidates {
		if o.obj == nil {
			if decoded++; decoded > maxDecoded {
				l.note("some of "+l.kind.Kind, errTooManyObjects)
				break
			}
		}
		if err := o.decode(l.kind); err != nil {
			l.note(l.kind.Kind, err)
		} else if keep(o.obj) {
			found = append(found, item{o.obj, l.kind})
		}
	}
	slices.SortFunc(found, func(a, b item) int { return object.Compare(a.Object, b.Object) })
	return found
}

func (o *listed) mentions(words ...string) bool {
	return len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(o.encoded, []byte(word)) })
}

// mayBeUnwell is a guess, which only chooses among too many.
func (o *listed) mayBeUnwell() bool {
	return !o.mentions(`"ready":true`) || o.mentions(`"ready":false`, `"deletionTimestamp":`)
}

// decode makes obj the type that the search needs the kind in.
func (o *listed) decode(kind Kind) error {
	obj, goType := o.obj, goTypeOf(kind.GroupKind())
	var err error
	switch {
	case obj != nil && goType != nil:
		obj, err = object.Convert(obj, goType)
	case goType != nil:
		obj = object.New(goType)
		err = utiljson.Unmarshal(o.encoded, obj)
	case obj == nil:
		u := &unstructured.Unstructured{}
		err = utiljson.Unmarshal(o.encoded, &u.Object)
		u.SetGroupVersionKind(kind.GroupVersionKind) // The items of a built-in list have none.
		obj = u
	}
	if err == nil {
		o.obj = obj
	}
	return err
}

func (l *listing) all() []item { return l.find(func(object.Object) bool { return true }) }

func (l *listing) named(key types.NamespacedName) (item, bool) {
	found := l.find(func(obj object.Object) bool { return object.Key(obj) == key }, `"name":"`+key.Name+`"`)
	if len(found) == 0 {
		return item{}, false
	}
	return found[0], true
}

// ownedBy also returns the Events about that object.
func (l *listing) ownedBy(owner types.UID) []item {
	if owner == "" { // A fake assigns none.
		return nil
	}
	return l.find(func(obj object.Object) bool { return slices.Contains(ownersOf(obj), owner) }, string(owner))
}
