// Package field reads typed and unstructured objects by JSON path.
package field

import (
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// Lookup returns the value at a dotted JSON path such as "status.phase", with pointers
// followed. The result is invalid if the path is unknown or leads through nil.
func Lookup(obj runtime.Object, path string) reflect.Value {
	value := reflect.ValueOf(obj)
	if u, ok := obj.(runtime.Unstructured); ok {
		value = reflect.ValueOf(u.UnstructuredContent())
	}
	for value = indirect(value); path != "" && value.IsValid(); value = indirect(value) {
		name, rest, _ := strings.Cut(path, ".")
		switch {
		case value.Kind() == reflect.Struct:
			value = member(value, name)
		case value.Kind() != reflect.Map || value.Type().Key().Kind() != reflect.String:
			return reflect.Value{}
		case entry(value, path).IsValid(): // Label keys hold dots.
			value, rest = entry(value, path), ""
		default:
			value = entry(value, name)
		}
		path = rest
	}
	return value
}

// Exists reports whether the Go type of obj has a top-level field of that JSON name, set or not.
func Exists(obj runtime.Object, name string) bool {
	value := indirect(reflect.ValueOf(obj))
	return value.Kind() == reflect.Struct && member(value, name).IsValid()
}

// Scalar returns the text of a string, number or boolean, as a field selector spells it.
func Scalar(value reflect.Value) (string, bool) {
	switch {
	case value.Kind() == reflect.String:
		return value.String(), true
	case value.Kind() == reflect.Bool, value.CanInt(), value.CanUint(), value.CanFloat():
		return fmt.Sprint(value), true
	default:
		return "", false
	}
}

// IsEmpty reports whether nothing has been written to value: it holds only zeros, nils
// and empty collections.
func IsEmpty(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Invalid:
		return true
	case reflect.Slice, reflect.Map:
		return value.Len() == 0
	case reflect.Struct:
		for i := range value.NumField() {
			// Protobuf messages keep their own bookkeeping in this unexported field.
			bookkeeping := value.Type().Field(i).Name == "state"
			if !bookkeeping && !IsEmpty(value.Field(i)) {
				return false
			}
		}
		return true
	default:
		return value.IsZero()
	}
}

func indirect(value reflect.Value) reflect.Value {
	for value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	return value
}

func entry(m reflect.Value, key string) reflect.Value {
	return m.MapIndex(reflect.ValueOf(key).Convert(m.Type().Key()))
}

// member finds a field by its JSON name. As in encoding/json, a struct's own fields hide inlined ones.
func member(structure reflect.Value, name string) reflect.Value {
	var inlined []reflect.Value
	for i := range structure.NumField() {
		f := structure.Type().Field(i)
		tag, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case tag == "" && f.Anonymous:
			inlined = append(inlined, indirect(structure.Field(i)))
		case !f.IsExported():
		case tag == name, tag == "" && f.Name == name, strings.Contains(f.Tag.Get("protobuf"), ",json="+name+","):
			return structure.Field(i)
		}
	}
	for _, inner := range inlined {
		if inner.Kind() != reflect.Struct {
			continue
		}
		if found := member(inner, name); found.IsValid() {
			return found
		}
	}
	return reflect.Value{}
}
