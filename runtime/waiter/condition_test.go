package waiter_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

type podCondition = waiter.Condition[*corev1.Pod]

// outcome names how a wait of one second on the Pod "a" ends.
func outcome(t *testing.T, s *server, options waiter.Options, condition podCondition) string {
	switch _, err := waiter.WaitForObjectState(within(t, time.Second), s, "a", options, condition); {
	case err == nil:
		return "holds"
	case errors.Is(err, waiter.ErrFailed):
		return "failed"
	case errors.Is(err, errDown):
		return "error"
	case strings.Contains(err.Error(), "deadline"):
		return "pending"
	default:
		return err.Error()
	}
}

func TestConditionsAndStaleness(t *testing.T) {
	returns := func(ok bool, err error) podCondition { return func(*corev1.Pod) (bool, error) { return ok, err } }
	yes, no, failure, broken := returns(true, nil), returns(false, nil), returns(false, waiter.Failure("no")), returns(false, errDown)
	ownGeneration := func(observed int64) func(*corev1.Pod) {
		return func(pod *corev1.Pod) {
			conditions(2, 3-observed, "Available=True")(pod)
			pod.Status.Conditions[0].ObservedGeneration = observed
		}
	}
	field := func(path string) podCondition {
		return func(pod *corev1.Pod) (bool, error) {
			return database.InState(pod, "S", []waiter.Term{waiter.FieldTerm(true, path, "!=", `"x"`)}, nil)
		}
	}
	staleYes, staleNo, staleFailure := conditions(2, 1, "Available=True"), conditions(2, 1, "Available=False"), conditions(2, 1, "Degraded=True")
	for name, c := range map[string]struct {
		status                func(*corev1.Pod)
		condition             podCondition
		want, wantIfIgnoreGen string
	}{
		"current":                      {conditions(2, 2, "Available=True"), rolledOut, "holds", "holds"},
		"no observedGeneration":        {conditions(2, 0, "Available=True"), rolledOut, "holds", "holds"},
		"stale success":                {staleYes, rolledOut, "pending", "holds"},
		"stale failure":                {staleFailure, rolledOut, "pending", "failed"},
		"failWhen comes first":         {conditions(1, 1, "Available=True", "Degraded=True"), rolledOut, "failed", "failed"},
		"own generation is current":    {ownGeneration(2), rolledOut, "holds", "holds"},
		"own generation is stale":      {ownGeneration(1), rolledOut, "pending", "holds"},
		"empty status":                 {nil, field(".status.reason"), "pending", "holds"},
		"empty status, spec term":      {nil, field(".spec.nodeName"), "holds", "holds"},
		"stale status, spec term":      {staleNo, field(".spec.nodeName"), "holds", "holds"},
		"plain functions are ungated":  {staleNo, yes, "holds", "holds"},
		"not of stale":                 {staleNo, waiter.Not(rolledOut), "pending", "holds"},
		"not of stale success":         {staleYes, waiter.Not(rolledOut), "pending", "pending"},
		"not of failure":               {nil, waiter.Not(failure), "holds", "holds"},
		"not of error":                 {nil, waiter.Not(broken), "error", "error"},
		"any of stale":                 {staleYes, waiter.AnyOf(no, rolledOut), "pending", "holds"},
		"any of stale failure":         {staleFailure, waiter.AnyOf(failure, rolledOut), "pending", "failed"},
		"any of failure and success":   {nil, waiter.AnyOf(failure, yes), "holds", "holds"},
		"any of failure and pending":   {nil, waiter.AnyOf(failure, no), "pending", "pending"},
		"any of error":                 {nil, waiter.AnyOf(broken, yes), "error", "error"},
		"named stale":                  {staleYes, waiter.Named("n", rolledOut), "pending", "holds"},
		"wrapped pending":              {nil, returns(false, fmt.Errorf("still: %w", waiter.Pending("x"))), "pending", "pending"},
		"wrapped ErrFailed":            {nil, returns(false, fmt.Errorf("%w: x", waiter.ErrFailed)), "failed", "failed"},
		"pending outweighs true":       {nil, returns(true, waiter.Pending("x")), "pending", "pending"},
		"generic condition, stale":     {staleYes, waiter.ObjectHasCondition[*corev1.Pod]("Available", metav1.ConditionTrue), "pending", "holds"},
		"absent condition is no False": {staleYes, database.HasCondition("Degraded", "False"), "pending", "pending"},
	} {
		bubble(t, name, func(t *testing.T, s *server) {
			s.put("a", c.status)
			if got := outcome(t, s, none, c.condition); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			if got := outcome(t, s, waiter.Options{IgnoreGeneration: true}, c.condition); got != c.wantIfIgnoreGen {
				t.Errorf("with IgnoreGeneration got %s, want %s", got, c.wantIfIgnoreGen)
			}
		})
	}
}

func TestCheck(t *testing.T) {
	pod := &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodRunning}}
	if ok, err := waiter.Check(pod, running); !ok || err != nil {
		t.Errorf("a condition that holds gave %v, %v", ok, err)
	}
	if ok, err := waiter.Check(pod, isReady, running); ok || err != nil {
		t.Errorf("a pending condition gave %v, %v", ok, err)
	}
	if _, err := isReady(pod); !waiter.IsPending(err) {
		t.Errorf("%v is not pending", err)
	}
	pod.Status.Phase = corev1.PodFailed
	wantErr(t, errOf(waiter.Check(pod, running, isReady)), waiter.ErrFailed)
}

func TestObjectIsReadyOnUnstructured(t *testing.T) {
	const widget = "apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}"
	for _, c := range []struct{ object, want string }{
		{"apiVersion: v1, kind: ConfigMap", ""},
		{"apiVersion: v1, kind: ConfigMap, metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}", "being deleted"},
		{"apiVersion: v1, kind: Service", ""},
		{"apiVersion: v1, kind: Service, spec: {type: LoadBalancer}, status: {loadBalancer: {}}", "no address"},
		{"apiVersion: v1, kind: Pod, status: {phase: 3}", "cannot be read"},
		{"apiVersion: example.com/v1, kind: Pod, status: {phase: Succeeded}", "no Ready, Available or Succeeded"},
		{widget, "status is empty"},
		{widget + ", status: {conditions: null}", "no Ready"},
		{widget + ", status: {conditions: [7, null, {type: Ready, status: 'True'}]}", ""},
		{widget + ", status: {observedGeneration: '1', conditions: [{type: Ready, status: 'True'}]}", "generation 2, observed 1"},
		{widget + ", status: {conditions: [{type: Available, status: 'True'}, {type: Ready, status: 'False'}]}", "Ready is False"},
		{widget + ", status: {conditions: [{type: Succeeded, status: 'True'}, {type: Reconciling, status: 'True'}]}", "Reconciling is True"},
		{widget + ", status: {conditions: [{type: Stalled, status: 'True', reason: BadSpec}]}", "Stalled is True (BadSpec)"},
	} {
		obj := &unstructured.Unstructured{}
		wantErr(t, obj.UnmarshalJSON(must(yaml.YAMLToJSON([]byte("{"+c.object+"}")))), nil)
		ok, err := waiter.ObjectIsReady(obj)
		if ok != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) || errors.Is(err, waiter.ErrFailed) != strings.Contains(c.want, "Stalled") {
			t.Errorf("%s: got %v, %v; want %q", c.object, ok, err, c.want)
		}
	}
}
