package status

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
)

// Reader reads the status of objects of one Go type. Typed and unstructured objects take the same
// way through it, so they cannot disagree.
type Reader struct {
	status field.Path
	// marshals says that the status writes its own JSON, as a protobuf message or a raw extension does.
	marshals                  bool
	observedGeneration, phase field.Path
	Conditions                *ConditionsReader
}

var readers sync.Map // reflect.Type to *Reader

// ReaderFor returns the reader for objects of a Go type, such as *corev1.Pod.
func ReaderFor(goType reflect.Type) *Reader {
	if r, ok := readers.Load(goType); ok {
		return r.(*Reader)
	}
	r := &Reader{status: field.Named(field.RootType(goType), field.AsGo, "status")}
	status := r.status.Type()
	if r.marshals = status != nil && field.Marshals(status); r.marshals {
		status = nil
	}
	r.observedGeneration = member(status, "observedGeneration")
	r.phase = member(status, "phase")
	r.Conditions = NewConditionsReader(status)
	readers.Store(goType, r)
	return r
}

// Read reads the status of a typed or unstructured object.
func Read(obj object.Object) View { return ReaderFor(reflect.TypeOf(obj)).Read(obj) }

// Read reads the status of an object of the reader's type.
func (r *Reader) Read(obj object.Object) View {
	status := r.Status(field.Root(obj))
	return View{Object: obj, Summary: Summary{
		ObservedGeneration: r.ObservedGeneration(status),
		Phase:              textAt(&r.phase, status),
		Conditions:         r.Conditions.Read(status),
	}}
}

// Status returns the status of the object at root, for a caller that needs only some of its parts.
func (r *Reader) Status(root reflect.Value) reflect.Value {
	status, _ := r.status.Get(root)
	if r.marshals {
		return field.ToJSON(status)
	}
	return status
}

// ObservedGeneration reads that field of a status.
func (r *Reader) ObservedGeneration(status reflect.Value) int64 {
	return integerAt(&r.observedGeneration, status)
}

// GenerationIn reads a field of a status that an API keeps in place of observedGeneration.
func GenerationIn(status reflect.Value, name string) int64 {
	path := field.Named(nil, field.AsGo, name)
	return integerAt(&path, status)
}

// ConditionsReader reads the field "conditions" of a status, or of an entry in one.
type ConditionsReader struct {
	list field.Path
	// standard says that the list is a []metav1.Condition, which needs no copy.
	standard                                                   bool
	conditionType, status, reason, message, observedGeneration field.Path
	times                                                      []field.Path
}

// NewConditionsReader returns a reader for holders of a Go type, which is nil if they are unstructured.
func NewConditionsReader(holder reflect.Type) *ConditionsReader {
	r := &ConditionsReader{list: member(holder, "conditions")}
	r.standard = r.list.Type() == reflect.TypeFor[[]metav1.Condition]()
	path := func(name string) field.Path { return member(r.list.ElemType(), name) }
	r.conditionType = path("type")
	r.status = path("status")
	r.reason = path("reason")
	r.message = path("message")
	r.observedGeneration = path("observedGeneration")
	r.times = []field.Path{path("lastTransitionTime"), path("lastUpdateTime")}
	return r
}

// Read returns one condition for each type. The caller must not change them.
func (r *ConditionsReader) Read(holder reflect.Value) []metav1.Condition {
	list, _ := r.list.Get(holder)
	if list.Kind() != reflect.Slice || list.Len() == 0 {
		return nil
	}
	var conditions []metav1.Condition
	if r.standard {
		conditions = *field.Address(list).Interface().(*[]metav1.Condition)
	}
	if !r.standard || slices.ContainsFunc(conditions, isMisspelt) {
		conditions = make([]metav1.Condition, list.Len())
		for i := range conditions {
			entry := list.Index(i)
			conditions[i] = metav1.Condition{
				Type:               textAt(&r.conditionType, entry),
				Status:             conditionStatusAt(&r.status, entry),
				Reason:             textAt(&r.reason, entry),
				Message:            textAt(&r.message, entry),
				ObservedGeneration: integerAt(&r.observedGeneration, entry),
			}
		}
	}
	if isKeyedByType(conditions) {
		return conditions
	}
	return r.newestOfEachType(conditions, list)
}

// TransitionTimes returns when each type of condition last changed, for those that say.
func TransitionTimes(obj object.Object) map[string]time.Time {
	reader := ReaderFor(reflect.TypeOf(obj))
	r := reader.Conditions
	list, _ := r.list.Get(reader.Status(field.Root(obj)))
	if list.Kind() != reflect.Slice {
		return nil
	}
	times := map[string]time.Time{}
	for i := range list.Len() {
		conditionType := textAt(&r.conditionType, list.Index(i))
		for j := range r.times {
			if t, err := time.Parse(time.RFC3339, textAt(&r.times[j], list.Index(i))); err == nil {
				if t.After(times[conditionType]) {
					times[conditionType] = t
				}
				break
			}
		}
	}
	return times
}

func isKeyedByType(conditions []metav1.Condition) bool {
	const longList = 32 // Past this, comparing all pairs costs more than newestOfEachType.
	if len(conditions) > longList {
		return false
	}
	for i := range conditions {
		if conditions[i].Type == "" || meta.FindStatusCondition(conditions[:i], conditions[i].Type) != nil {
			return false
		}
	}
	return true
}

// newestOfEachType is for controllers that keep conditions as a log. The newest entry has the highest
// generation, then the latest time, and then the last place. Entries without a type are dropped.
func (r *ConditionsReader) newestOfEachType(conditions []metav1.Condition, list reflect.Value) []metav1.Condition {
	var types []string
	newest := map[string]int{}
	for i, c := range conditions {
		j, seen := newest[c.Type]
		if !seen && c.Type != "" {
			types = append(types, c.Type)
		}
		if !seen || !r.isOlder(c, conditions[j], list.Index(i), list.Index(j)) {
			newest[c.Type] = i
		}
	}
	kept := make([]metav1.Condition, len(types))
	for i, conditionType := range types {
		kept[i] = conditions[newest[conditionType]]
	}
	return kept
}

// isOlder compares two conditions by what both of them state.
func (r *ConditionsReader) isOlder(a, b metav1.Condition, entryA, entryB reflect.Value) bool {
	if a.ObservedGeneration != 0 && b.ObservedGeneration != 0 && a.ObservedGeneration != b.ObservedGeneration {
		return a.ObservedGeneration < b.ObservedGeneration
	}
	for i := range r.times {
		timeA, errA := time.Parse(time.RFC3339, textAt(&r.times[i], entryA))
		timeB, errB := time.Parse(time.RFC3339, textAt(&r.times[i], entryB))
		if errA == nil && errB == nil && !timeA.Equal(timeB) {
			return timeA.Before(timeB)
		}
	}
	return false
}

// member returns the path to a field. Go's value is quicker to read, and will do unless JSON spells it otherwise.
func member(holder reflect.Type, name string) field.Path {
	if path := field.Named(holder, field.AsJSON, name); path.Type() == nil {
		return path
	}
	return field.Named(holder, field.AsGo, name)
}

func textAt(path *field.Path, root reflect.Value) string {
	value, _ := path.Get(root)
	text, _ := field.Scalar(value)
	return text
}

// conditionStatusAt also reads a boolean, which is what YAML makes of an unquoted True or False.
func conditionStatusAt(path *field.Path, root reflect.Value) metav1.ConditionStatus {
	switch value, _ := path.Get(root); {
	case value.Kind() != reflect.Bool:
		text, _ := field.Scalar(value)
		return standardSpelling(metav1.ConditionStatus(text))
	case value.Bool():
		return metav1.ConditionTrue
	default:
		return metav1.ConditionFalse
	}
}

// standardSpelling turns "true" into True, as kubectl wait does, and so on. It leaves any other word alone.
func standardSpelling(status metav1.ConditionStatus) metav1.ConditionStatus {
	for _, standard := range [...]metav1.ConditionStatus{metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown} {
		if len(status) == len(standard) && strings.EqualFold(string(status), string(standard)) {
			return standard
		}
	}
	return status
}

func isMisspelt(c metav1.Condition) bool { return c.Status != standardSpelling(c.Status) }

// integerAt also reads a string, which is how protobuf's JSON and some APIs spell an int64. One that
// is no number counts as unset.
func integerAt(path *field.Path, root reflect.Value) int64 {
	switch value, _ := path.Get(root); {
	case value.CanInt():
		return value.Int()
	case value.CanUint():
		return int64(value.Uint())
	case value.CanFloat():
		return int64(value.Float())
	case value.Kind() == reflect.String:
		if n, err := strconv.ParseInt(value.String(), 10, 64); err == nil {
			return n
		}
	}
	return 0
}
