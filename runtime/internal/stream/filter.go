package stream

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

// Filter selects objects. Its selectors are sent to the server and applied again to what comes
// back, because fake clients and informers ignore them.
type Filter struct {
	namespace    string
	oneNamespace bool
	names        sets.Set[string]
	name         string // Set if there is exactly one name.
	labels       labels.Selector
	fields       fields.Requirements
	options      metav1.ListOptions // The selectors as they are sent.
}

// NewFilter parses the selectors. An empty argument selects everything.
func NewFilter(namespace string, names []string, labelSelector, fieldSelector string) (Filter, error) {
	for _, name := range names {
		if name == "" {
			return Filter{}, errors.New("a name is empty; pass the object's metadata.name")
		}
		if problems := rest.IsValidPathSegmentName(name); len(problems) > 0 {
			return Filter{}, fmt.Errorf("name %q %s; pass the object's metadata.name, and the namespace to the client",
				name, strings.Join(problems, " and "))
		}
	}
	byLabel, err := labels.Parse(labelSelector)
	if err != nil {
		return Filter{}, fmt.Errorf("label selector %q: %w; write it like \"app=db,tier in (a,b)\"", labelSelector, err)
	}
	byField, err := fields.ParseSelector(fieldSelector)
	if err != nil {
		return Filter{}, fmt.Errorf("field selector %q: %w; write it like \"status.phase=Running\"", fieldSelector, err)
	}
	f := Filter{namespace: namespace, names: sets.New(names...), labels: byLabel, fields: byField.Requirements()}
	if len(f.names) == 1 {
		f.name = names[0]
		byName := fields.OneTermEqualSelector(metav1.ObjectNameField, f.name)
		if byField.Empty() {
			byField = byName
		} else {
			byField = fields.AndSelectors(byName, byField)
		}
	}
	f.options = metav1.ListOptions{LabelSelector: byLabel.String(), FieldSelector: byField.String()}
	return f, nil
}

// closedSize returns the most objects that the filter can select, or zero if there is no telling.
// Across all namespaces, any number may share a name.
func (f *Filter) closedSize(objects []object.Object) int {
	if len(objects) > 0 && !f.IsClosed(objects[0]) {
		return 0
	}
	return len(f.names)
}

// IsClosed reports whether the filter names every object that it can select. sample is one of them.
func (f *Filter) IsClosed(sample object.Object) bool {
	return len(f.names) > 0 && (f.namespace != "" || f.oneNamespace || sample.GetNamespace() == "")
}

// InOneNamespace says that the objects are all in one namespace, though the client does not tell which.
func (f *Filter) InOneNamespace() { f.oneNamespace = true }

// Names returns the selected names, sorted and without repeats.
func (f *Filter) Names() []string { return sets.List(f.names) }

// matches reports whether obj is selected. If a server has already chosen obj, fields that
// obj lacks are left to it: servers compute some, such as a Job's status.successful.
func (f *Filter) matches(obj object.Object, chosenByServer bool) (bool, error) {
	if f.namespace != "" && obj.GetNamespace() != "" && obj.GetNamespace() != f.namespace ||
		len(f.names) > 0 && !f.names.Has(obj.GetName()) ||
		!f.labels.Empty() && !f.labels.Matches(labels.Set(obj.GetLabels())) {
		return false, nil
	}
	for _, want := range f.fields {
		value := field.Lookup(obj, want.Field)
		text, found := field.Scalar(value)
		equal := text == want.Value
		switch {
		case found:
		case chosenByServer:
			continue
		case value.IsValid() || !field.Exists(obj, want.Field):
			return false, fatalError{fmt.Errorf("field selector %q: %T has no such string, number or boolean; "+
				"correct the path or, for a field that the server computes, use a client that asks the server", want.Field, obj)}
		default:
			// The field is unset, which a server matches as its zero value.
			equal = slices.Contains([]string{"", "false", "0"}, want.Value)
		}
		if equal == (want.Operator == selection.NotEquals) {
			return false, nil
		}
	}
	return true, nil
}
