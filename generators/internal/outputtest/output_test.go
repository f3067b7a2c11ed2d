package outputtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/waiter-gen/waiter-gen/generators/internal/outputtest/api/v1"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

type verdict string

const (
	holds   verdict = "holds"
	pending verdict = "is pending"
	fails   verdict = "fails"
)

// object decodes an object named x at generation 2 with the given further JSON members. Going through JSON checks
// that generated code reads the fields that the API server would fill.
func object[T any](t *testing.T, members string) *T {
	t.Helper()
	obj := new(T)
	for _, text := range []string{`"metadata": {"name": "x", "generation": 2}`, members} {
		if err := json.Unmarshal([]byte("{"+text+"}"), obj); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
	}
	return obj
}

// expect checks a condition's verdict, and that its explanation has the words.
func expect[T any](t *testing.T, condition waiter.Condition[*T], want verdict, members string, words ...string) {
	t.Helper()
	ok, err := condition(object[T](t, members))
	got := verdict(fmt.Sprintf("gives %v", ok))
	switch {
	case ok && err == nil:
		got = holds
	case !ok && waiter.IsPending(err):
		got = pending
	case !ok && errors.Is(err, waiter.ErrFailed):
		got = fails
	}
	if got != want {
		t.Errorf("on %s {%s} it %s (%v); want: it %s", reflect.TypeFor[T]().Name(), members, got, err, want)
	}
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(err), word) {
			t.Errorf("on {%s} the explanation %q lacks %q", members, err, word)
		}
	}
}

func testConditions[T any](t *testing.T, isReady, hasReady waiter.Condition[*T]) {
	t.Helper()
	for _, condition := range []waiter.Condition[*T]{isReady, hasReady} {
		expect(t, condition, pending, ``)
		expect(t, condition, pending, `"status": {}`)
		expect(t, condition, pending, `"status": {"conditions": null}`)
		expect(t, condition, pending, `"status": {"conditions": [null, {}]}`)
		expect(t, condition, pending, `"status": {"conditions": [{"type": "Other", "status": "True"}]}`)
		expect(t, condition, pending, `"status": {"conditions": [{"type": "Ready", "status": "False", "reason": "Why", "message": "how"}]}`, "Why", "how")
		expect(t, condition, holds, `"status": {"conditions": [null, {"type": "Other"}, {"type": "Ready", "status": "True"}]}`)
	}
	expect(t, isReady, fails, `"status": {"conditions": [{"type": "Stalled", "status": "True"}]}`)
}

func TestConditionsOfEveryShape(t *testing.T) {
	testConditions(t, AliasedIsReady, AliasedHasCondition("Ready", metav1.ConditionTrue))
	testConditions(t, DefinedIsReady, DefinedHasCondition("Ready", metav1.ConditionTrue))
	testConditions(t, EmbeddedIsReady, EmbeddedHasCondition("Ready", metav1.ConditionTrue))
	testConditions(t, ClassicIsReady, ClassicHasCondition(v1.ClassicConditionType("Ready"), v1.ClassicConditionStatus("True")))
	testConditions(t, OptionalIsReady, OptionalHasCondition("Ready", metav1.ConditionTrue))
	testConditions(t, ProtoIsReady, ProtoHasCondition("Ready", "True"))
	testConditions(t, GenericIsReady, GenericHasCondition("Ready", metav1.ConditionTrue))
}

func testPhase[T any](t *testing.T, upOrDone waiter.Condition[*T]) {
	t.Helper()
	expect(t, upOrDone, pending, ``)
	expect(t, upOrDone, pending, `"status": {}`)
	expect(t, upOrDone, pending, `"status": {"phase": "Down"}`, "Down")
	expect(t, upOrDone, holds, `"status": {"phase": "Done"}`)
}

func TestPhasesOfEveryShape(t *testing.T) {
	testPhase(t, AliasedInPhase("Up", "Done"))
	testPhase(t, DefinedInPhase("Up", "Done"))
	testPhase(t, EmbeddedInPhase("Up", "Done"))
	testPhase(t, ClassicInPhase(v1.ClassicPhase("Up"), "Done"))
	testPhase(t, OptionalInPhase("Up", "Done"))
	testPhase(t, GenericInPhase(v1.ClassicPhase("Up"), "Done"))
}

func testStaleStatus[T any](t *testing.T, isReady waiter.Condition[*T], field string) {
	t.Helper()
	const status = `"status": {%q: %d, "conditions": [{"type": %q, "status": "True"}]}`
	expect(t, isReady, pending, fmt.Sprintf(status, field, 1, "Ready"), "1", "2")
	expect(t, isReady, pending, fmt.Sprintf(status, field, 1, "Stalled"))
	expect(t, isReady, holds, fmt.Sprintf(status, field, 2, "Ready"))
}

func TestStaleStatusDecidesNothing(t *testing.T) {
	testStaleStatus(t, AliasedIsReady, "observedGeneration")
	testStaleStatus(t, DefinedIsReady, "observedGeneration")
	testStaleStatus(t, EmbeddedIsReady, "observedGeneration")
	testStaleStatus(t, ClassicIsReady, "observedGeneration")
	testStaleStatus(t, OptionalIsReady, "observedGeneration")
	testStaleStatus(t, ProtoIsReady, "observed_generation")

	// A condition's own generation counts before the status's.
	const status = `"status": {"observedGeneration": %d, "conditions": [{"type": "Ready", "status": "True", "observedGeneration": %d}]}`
	expect(t, AliasedIsReady, pending, fmt.Sprintf(status, 2, 1))
	expect(t, OptionalIsReady, pending, fmt.Sprintf(status, 2, 1))
	expect(t, OptionalHasCondition("Ready", "True"), holds, fmt.Sprintf(status, 1, 2))

	expect(t, ClassicInPhase("Done"), pending, `"status": {"observedGeneration": 1, "phase": "Done"}`)
	expect(t, DatabaseIsReady, pending, `"status": {"observedGeneration": 1, "endpoint": "db"}`)
	expect(t, DatabaseIsRolledOut, pending, `"status": {"observedGeneration": 1, "phase": "Lost"}`)

	// A status that nobody has written yet is no evidence, though its zero values compare.
	expect(t, CounterIsClean, pending, ``)
	expect(t, CounterIsClean, holds, `"status": {"runs": 1}`)
	expect(t, DatabaseIsScaled, pending, `"spec": {"replicas": 0}`)
	expect(t, DatabaseIsScaled, holds, `"spec": {"replicas": 0}, "status": {"observedGeneration": 2}`)
}

func TestKindWithoutStatusIsReadyOnceItExists(t *testing.T) {
	expect(t, PlainIsReady, holds, ``)
	expect(t, PlainIsReady, pending, `"metadata": {"deletionTimestamp": "2020-01-01T00:00:00Z"}`)
}

func TestDeclaredConditions(t *testing.T) {
	const up = `{"type": "Available", "status": "True"}, {"type": "Progressing", "status": "False"}`
	expect(t, DatabaseIsRolledOut, holds, `"status": {"conditions": [`+up+`]}`)
	expect(t, DatabaseIsRolledOut, pending, `"status": {"conditions": [{"type": "Available", "status": "True"}]}`, "Progressing")
	expect(t, DatabaseIsRolledOut, fails, `"status": {"conditions": [`+up+`, {"type": "Degraded", "status": "True", "reason": "Disk"}]}`, "Disk")
	expect(t, DatabaseIsRolledOut, fails, `"status": {"conditions": [`+up+`], "phase": "Lost"}`, ".status.phase")

	// This one is declared in the output package.
	expect(t, ClassicIsDone, holds, `"status": {"phase": "Done"}`)
	expect(t, ClassicIsDone, fails, `"status": {"phase": "Done", "conditions": [{"type": "Failed", "status": "True"}]}`)
}

func TestDeclaredComparisons(t *testing.T) {
	expect(t, DatabaseIsScaled, holds, `"spec": {"replicas": 3}, "status": {"readyReplicas": 3}`)
	expect(t, DatabaseIsScaled, pending, `"spec": {"replicas": 3}, "status": {"readyReplicas": 2}`, ".status.readyReplicas")
	expect(t, DatabaseIsQuorate, holds, `"status": {"readyReplicas": 2, "lag": 0.5}`)
	expect(t, DatabaseIsQuorate, pending, `"status": {"readyReplicas": 1, "lag": 0.5}`)
	expect(t, DatabaseIsQuorate, pending, `"status": {"readyReplicas": 2, "lag": 0.6}`)
	expect(t, DatabaseIsRoomy, holds, `"spec": {"replicas": 256}, "status": {"primary": {"shards": 255}}`)
	expect(t, DatabaseIsRoomy, pending, `"spec": {"replicas": -1}, "status": {"primary": {"shards": 1}}`)
	expect(t, DatabaseIsRoomy, pending, `"spec": {"replicas": 1}, "status": {"primary": {}, "lag": 0.1}`)
	expect(t, DatabaseIsHome, holds, `"spec": {"zone": "a"}, "status": {"primary": {"zone": "a"}}`)
	expect(t, DatabaseIsHome, pending, `"spec": {"zone": "b"}, "status": {"primary": {"zone": "a"}}`)
	expect(t, DatabaseIsMoved, holds, `"status": {"primary": {"zone": "b"}}`)
	expect(t, DatabaseIsMoved, pending, `"status": {"primary": {"zone": "a"}}`)
	expect(t, DatabaseIsWritable, holds, `"status": {"primary": {"readOnly": false}}`)
	expect(t, DatabaseIsWritable, pending, `"status": {"primary": {"readOnly": true}}`)
}

func TestPathThroughNilSatisfiesNothing(t *testing.T) {
	for _, condition := range []waiter.Condition[*v1.Database]{
		DatabaseIsScaled, DatabaseIsRoomy, DatabaseIsHome, DatabaseIsMoved, DatabaseIsWritable, DatabaseIsFrozen, DatabaseIsFilled,
	} {
		expect(t, condition, pending, `"status": {"observedGeneration": 2}`)
	}
	expect(t, DatabaseIsWritable, pending, `"status": {"primary": {}}`)
}

func TestFieldIsSet(t *testing.T) {
	expect(t, DatabaseIsFrozen, holds, `"status": {"primary": {"readOnly": true}}`)
	expect(t, DatabaseIsFrozen, pending, `"status": {"primary": {"readOnly": false}}`)

	const filled = `"metadata": {"labels": {"a": "b"}},
		"status": {"primary": {}, "members": ["a"], "since": "2020-01-01T00:00:00Z", "size": "1Gi", "readyReplicas": 1}`
	expect(t, DatabaseIsFilled, holds, filled)
	for _, emptied := range [][3]string{
		{`{"a": "b"}`, `{}`, ".metadata.labels"}, {`{}`, `null`, ".status.primary"}, {`["a"]`, `[]`, ".status.members"},
		{`"2020-01-01T00:00:00Z"`, `null`, ".status.since"}, {`"1Gi"`, `"0"`, ".status.size"}, {`: 1}`, `: 0}`, ".status.readyReplicas"},
	} {
		expect(t, DatabaseIsFilled, pending, strings.Replace(filled, emptied[0], emptied[1], 1), emptied[2])
	}
}

func TestMarkerTextStaysData(t *testing.T) {
	const status = `"status": {"conditions": [{"type": "a\") + panic(\"x", "status": "True"}], "endpoint": %s}`
	expect(t, DatabaseIsOdd, holds, fmt.Sprintf(status, `"\"); panic(\"x\") // */ `+"`{{.}}`"+` %s\n\u0000é"`))
	expect(t, DatabaseIsOdd, pending, fmt.Sprintf(status, `"other"`), "%s")
}

// fixed is a client whose list never changes.
type fixed[L runtime.Object] struct{ list L }

func (c fixed[L]) List(context.Context, metav1.ListOptions) (L, error) { return c.list, nil }

func databases(t *testing.T, members string) fixed[*v1.DatabaseList] {
	return fixed[*v1.DatabaseList]{&v1.DatabaseList{Items: []v1.Database{*object[v1.Database](t, members)}}}
}

func TestDeclaredReadyReplacesTheRule(t *testing.T) {
	for members, want := range map[string]bool{
		`"status": {"endpoint": "db"}`:                                    true,
		`"status": {"conditions": [{"type": "Ready", "status": "True"}]}`: false,
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			collector := waiter.NewCollector(ctx, waiter.CollectorOptions{})
			defer collector.Stop()
			if err := CollectDatabase(collector, databases(t, members), waiter.Selector{}, waiter.Options{}); err != nil {
				t.Fatal(err)
			}
			if _, err := WaitForDatabaseReady(ctx, databases(t, members), "x", waiter.Options{}); (err == nil) != want {
				t.Errorf("waiting on {%s}: %v", members, err)
			}
			if err := collector.Wait(ctx); (err == nil) != want {
				t.Errorf("collecting {%s}: %v", members, err)
			}
		})
	}
}

func TestWaitsNameTheKindAndState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		stale := databases(t, `"status": {"observedGeneration": 1, "readyReplicas": 2}`)
		if _, err := WaitForDatabaseQuorate(ctx, stale, "x", waiter.Options{IgnoreGeneration: true}); err != nil {
			t.Errorf("with IgnoreGeneration: %v", err)
		}
		_, err := WaitForDatabaseQuorate(ctx, stale, "x", waiter.Options{})
		if !errors.Is(err, context.DeadlineExceeded) || !strings.HasPrefix(err.Error(), "Database x not Quorate after 1m0s") {
			t.Errorf("got %v", err)
		}
	})
}

func TestEachWrapperReachesItsHelper(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		ready := object[v1.Proto](t, `"status": {"conditions": [{"type": "Ready", "status": "True"}]}`)
		client := fixed[*v1.ProtoList]{&v1.ProtoList{Items: []*v1.Proto{ready}}}
		broken := func(*v1.Proto) (bool, error) { return false, waiter.Failure("no") }

		if got, err := WaitForProtoState(ctx, client, "x", waiter.Options{}, ProtoIsReady); err != nil || got.Name != "x" {
			t.Errorf("State: %v, %v", got, err)
		}
		if _, err := WaitForProtoState(ctx, client, "x", waiter.Options{}, ProtoIsReady, broken); !errors.Is(err, waiter.ErrFailed) {
			t.Errorf("State with more conditions: %v", err)
		}
		if err := WaitForProtoDeleted(ctx, client, "y", waiter.Options{}); err != nil {
			t.Errorf("Deleted: %v", err)
		}
		if got, err := WaitForProtoList(ctx, client, waiter.Selector{}, waiter.Options{}, waiter.All(), ProtoIsReady); err != nil || len(got) != 1 {
			t.Errorf("List: %v, %v", got, err)
		}
		start := time.Now()
		if err := EnsureProtoState(ctx, client, "x", waiter.Options{}, time.Minute, ProtoIsReady); err != nil || time.Since(start) < time.Minute {
			t.Errorf("Ensure: %v after %v", err, time.Since(start))
		}
	})
}
