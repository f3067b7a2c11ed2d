package readiness

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/waiter-gen/waiter-gen/internal/rule"
	"github.com/waiter-gen/waiter-gen/runtime/internal/field"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// widget has every shape that a term can read.
type widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas *int32 `json:"replicas,omitempty"`
	} `json:"spec"`
	Status struct {
		common  `json:",inline"`
		Ready   int32           `json:"ready,omitempty"`
		Errors  uint8           `json:"errors"`
		Lag     float32         `json:"lag,omitempty"`
		Primary *part           `json:"primary,omitempty"`
		Parts   []part          `json:"parts,omitempty"`
		ByZone  map[string]part `json:"byZone,omitempty"`
		// JSON cannot tell these from plain fields, so only the catalogue's reading of them agrees.
		Healthy *bool        `json:"healthy,omitempty"`
		Since   *metav1.Time `json:"since,omitempty"`
		Backup  part         `json:"backup,omitzero"`
	} `json:"status"`
}

type common struct {
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	Phase              string             `json:"phase,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
}

type part struct {
	Name       string                `json:"name"`
	Up         bool                  `json:"up,omitempty"`
	Conditions []corev1.PodCondition `json:"conditions,omitempty"`
}

func (w *widget) DeepCopyObject() runtime.Object { panic("no rule copies an object") }

type random struct{ *rand.Rand }

func pick[T any](r random, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r random) part() part {
	p := part{Name: pick(r, "a", "b"), Up: pick(r, true, false)}
	for range r.IntN(3) {
		p.Conditions = append(p.Conditions, corev1.PodCondition{
			Type: pick[corev1.PodConditionType](r, "A", "B"), Status: pick(r, corev1.ConditionTrue, corev1.ConditionFalse),
			Reason: pick(r, "", "X"), ObservedGeneration: r.Int64N(3), LastTransitionTime: metav1.Unix(r.Int64N(3), 0),
		})
	}
	return p
}

func (r random) widget(optional bool) *widget {
	w := &widget{ObjectMeta: metav1.ObjectMeta{Generation: 2, Labels: pick(r, nil, map[string]string{"app": pick(r, "", "db", "false")})}}
	replicas := r.Int32N(3)
	w.Spec.Replicas = pick(r, nil, &replicas)
	if r.IntN(10) == 0 {
		return w
	}
	status := &w.Status
	status.common = common{ObservedGeneration: pick[int64](r, 0, 1, 2, 2), Phase: pick(r, "", "Up", "Down")}
	for _, c := range r.part().Conditions {
		status.Conditions = append(status.Conditions, metav1.Condition{
			Type: string(c.Type), Status: metav1.ConditionStatus(c.Status), Reason: c.Reason, ObservedGeneration: c.ObservedGeneration,
		})
	}
	status.Ready = r.Int32N(3)
	status.Errors = pick[uint8](r, 0, 1)
	status.Lag = pick[float32](r, 0, 0.5, 2)
	primary := r.part()
	status.Primary = pick(r, nil, &primary)
	status.Parts = pick(r, nil, []part{}, []part{r.part()}, []part{r.part(), r.part()})
	status.ByZone = pick(r, nil, map[string]part{"x": r.part()}, map[string]part{"x": r.part(), "y": r.part()})
	if optional {
		healthy := pick(r, true, false)
		status.Phase = "Up"
		status.Healthy = pick(r, nil, &healthy)
		status.Since = pick(r, nil, &metav1.Time{}, &metav1.Time{Time: time.Unix(1, 0)})
		status.Backup = pick(r, part{}, r.part())
	}
	return w
}

func (r random) terms(fields []string, depth int, inEntry bool) string {
	terms := make([]string, 1+r.IntN(2))
	for i := range terms {
		switch n := r.IntN(8); {
		case n < 2 && depth > 0:
			terms[i] = pick(r, "all", "any") + r.terms(fields, depth-1, inEntry)
		case n < 4 && !inEntry:
			terms[i] = pick(r, "all", "any") + pick(r, "(.status.parts)", "(.status.byZone)") + r.terms([]string{".up", "!.up", ".name=a", ".name!=a|c"}, depth, true)
		case n < 6:
			terms[i] = pick(r, fields...)
		default:
			terms[i] = pick(r, "A", "B") + pick(r, "", "=False", "!=True", "!=False") + pick(r, "", "", "(X)")
		}
	}
	return "{" + strings.Join(terms, ",") + "}"
}

func TestTypedAndUnstructuredObjectsGetTheSameAnswer(t *testing.T) {
	plain := strings.Fields(`.status.phase=Up .status.phase!=Up|Down .status.phase="" !.status.phase .status.ready=0 .status.ready>=1
		.status.ready=.spec.replicas .spec.replicas<=.status.ready .status.ready!=.status.errors .status.errors<=0 .status.lag<=0.5
		.status.lag>=.status.ready .status.primary !.status.primary .status.primary.up=false .status.primary.name!=a .status.parts
		.status.byZone[y].up=false .status.byZone[y].name .metadata.labels[app]=false .metadata.labels[app]!=db .metadata.labels[app]`)
	optional := strings.Fields(`.status.healthy=false .status.healthy!=true .status.since !.status.since .status.backup .status.backup.up=false
		.spec.replicas=0 .status.missing=0 .status.missing.deeper=0`)
	for mode, fields := range map[field.Mode][]string{field.AsGo: plain, field.AsJSON: slices.Concat(plain, optional, optional)} {
		r := random{rand.New(rand.NewPCG(1, uint64(mode)))}
		seen := map[verdict.Outcome]int{}
		for range 500 {
			text := "when=" + r.terms(fields, 2, false) + pick(r, "", ",failWhen="+r.terms(fields, 1, false))
			parsed, mistake := rule.Parse(text)
			if mistake != nil {
				t.Fatal(text, mistake)
			}
			onTyped := compile(parsed, reflect.TypeFor[*widget](), mode)
			onUnstructured := compile(parsed, reflect.TypeFor[*unstructured.Unstructured](), mode)
			for range 10 {
				typed := r.widget(mode == field.AsJSON)
				untyped := &unstructured.Unstructured{}
				data, err := json.Marshal(typed)
				if err = errors.Join(err, utiljson.Unmarshal(data, &untyped.Object)); err != nil {
					t.Fatal(err)
				}
				want := onTyped.Judge(typed)
				if got := onUnstructured.Judge(untyped); got.Outcome != want.Outcome {
					t.Fatalf("%s on %s:\ntyped        %+v\nunstructured %+v", text, data, want, got)
				}
				seen[want.Outcome]++
			}
		}
		if min(seen[verdict.Holds], seen[verdict.Pending], seen[verdict.Undecided], seen[verdict.Failed]) < 200 {
			t.Errorf("some outcome was hardly tried: %v", seen)
		}
	}
}
