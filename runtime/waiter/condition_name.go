package waiter

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// namedAfter names an unmet verdict after the function that gave it, unless it has a name.
func namedAfter[T any](condition Condition[T], v verdict.Verdict) verdict.Verdict {
	if v.Holds() || v.Name != "" {
		return v
	}
	return v.Named(functionName(condition))
}

// functionName names a function by its package, name and line.
func functionName[T any](function Condition[T]) string {
	f := runtime.FuncForPC(reflect.ValueOf(function).Pointer())
	file, line := f.FileLine(f.Entry())
	return fmt.Sprintf("%s (%s:%d)", path.Base(f.Name()), path.Base(file), line)
}

// nameQuestion marks an empty object, in metadata.selfLink. A condition gives its name only when it does not hold.
const nameQuestion = "waiter-gen:Name"

// asksForName tells a condition that wraps users' code not to run that.
func asksForName[T any](value T) bool {
	obj, isObject := any(value).(Object)
	return isObject && !field.IsNil(obj) && obj.GetSelfLink() == nameQuestion
}

// nameOf names a condition without its having failed. It calls only those of this package.
func nameOf[T any](condition Condition[T]) string {
	f := runtime.FuncForPC(reflect.ValueOf(condition).Pointer())
	file, _ := f.FileLine(f.Entry())
	_, thisFile, _, _ := runtime.Caller(0)
	goType := reflect.TypeFor[T]()
	if goType.Kind() == reflect.Interface {
		goType = reflect.TypeFor[*unstructured.Unstructured]()
	}
	var name string
	if path.Dir(file) == path.Dir(thisFile) && !strings.HasSuffix(file, "_test.go") {
		empty := object.New(goType)
		empty.SetSelfLink(nameQuestion)
		if value, ok := empty.(T); ok {
			name = verdict.Of(condition(value)).Name
		}
	}
	return cmp.Or(name, functionName(condition))
}

func namesOf[T any](separator string, conditions ...Condition[T]) string {
	var names []string
	for _, condition := range conditions {
		if condition != nil {
			names = append(names, nameOf(condition))
		}
	}
	return strings.Join(names, separator)
}
