package e2e

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/faultproxy"
	"github.com/waiter-gen/waiter-gen/test/internal/reference"
)

var modelSeeds = flag.Uint64("seeds", 1, "run TestAgainstTheModel with this many seeds")

// TestAgainstTheModel makes random calls while objects are written and reads go wrong, and asks the reference
// model whether each answer was allowed. Then, with all at rest, every call that is true must pass.
//
// A seed fixes the writes, faults and calls, but not how they interleave. A failure prints the log that it was held against.
func TestAgainstTheModel(t *testing.T) {
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			for name, connect := range modelClients {
				parallel(t, name, func(t *testing.T) {
					run := &modelRun{modelClient: connect(t), random: rand.New(rand.NewPCG(seed, uint64(len(name)))), log: reference.Log{{}}, written: map[string]set{}}
					run.play()
					if seed == 0 {
						run.rest()
					}
				})
			}
		})
	}
}

type modelRun struct {
	*modelClient
	random       *rand.Rand
	log          reference.Log
	written      map[string]set
	incarnations int
	// forbidden holds the start and the end of each time for which watches were forbidden.
	forbidden [][2]time.Time

	running sync.WaitGroup
	mu      sync.Mutex
	answers []answer
}

type answer struct {
	modelCall
	err error
}

func (r *modelRun) play() {
	const steps, callsPerStep, lasting = 80, 3, 1200 * time.Millisecond
	var endFault func()
	for range steps {
		switch n := r.random.IntN(10); {
		case n == 0 && endFault == nil && r.proxy != nil:
			endFault = r.startFault()
		case n < 4 && endFault != nil:
			endFault()
			endFault = nil
		}
		name := modelNames[r.random.IntN(len(modelNames))]
		r.change(name)
		calls := r.calls(name)
		for range callsPerStep {
			call := calls[r.random.IntN(len(calls))]
			r.running.Go(func() { _ = r.make(call, lasting) })
		}
		// Most states are brief, and some last about a period.
		time.Sleep(time.Duration([]int{0, 0, 20, 20, 50, 100, 250}[r.random.IntN(7)]) * time.Millisecond)
	}
	if endFault != nil {
		endFault()
	}
	r.running.Wait()
	passed := 0
	for _, a := range r.answers {
		switch allowed := r.allowed(a.claim); {
		case a.err == nil && !r.log.MayPass(a.claim, allowed):
			r.t.Errorf("%s passed wrongly\n%s", a.name, r.describe(a.claim))
		case a.err == nil:
			passed++
		case a.ensures && errors.Is(a.err, waiter.ErrFailed) && !errors.Is(a.err, waiter.ErrGap) && !r.log.MayFail(a.claim, allowed):
			r.t.Errorf("%s failed wrongly: %v\n%s", a.name, a.err, r.describe(a.claim))
		}
	}
	if r.t.Logf("%d of %d calls passed", passed, len(r.answers)); passed == 0 || passed == len(r.answers) {
		r.t.Error("that shows nothing")
	}
}

// allowed lets a call poll if its first watch may have been forbidden.
func (r *modelRun) allowed(claim reference.Claim) reference.Allowance {
	allowed := r.allowance
	for _, forbidden := range r.forbidden {
		if forbidden[0].Before(claim.To) && forbidden[1].After(claim.From) {
			allowed.Sampling = sampling
		}
	}
	return allowed
}

func (r *modelRun) make(call modelCall, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), timeout)
	defer cancel()
	call.claim.From = time.Now()
	err := call.run(ctx)
	call.claim.To = time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answers = append(r.answers, answer{call, err})
	return err
}

func (r *modelRun) world() reference.World { return r.log[len(r.log)-1].World }

func (r *modelRun) calls(name string) []modelCall {
	m := &modelCalls{name: name}
	if r.addHelpers != nil {
		r.addHelpers(m)
	}
	if r.await != nil {
		addAwait(m, r.await, r.namespace, r.written[name], r.world()[name].Incarnation)
	}
	slices.SortFunc(m.calls, func(a, b modelCall) int { return cmp.Compare(a.name, b.name) })
	return m.calls
}

// rest checks that no call is one that can never pass.
func (r *modelRun) rest() {
	made := map[string]bool{}
	passAll := func() {
		slots := make(chan struct{}, 8)
		for _, name := range modelNames {
			if r.settle != nil {
				r.settle(name)
			}
		}
		for _, call := range r.calls("a") {
			if made[call.name] || !r.log.MustPass(call.claim) {
				continue
			}
			made[call.name] = true
			r.running.Go(func() {
				slots <- struct{}{}
				defer func() { <-slots }()
				// On a busy machine, two polls may be so far apart as to leave a gap.
				err := waiter.ErrGap
				for range 5 {
					if errors.Is(err, waiter.ErrGap) {
						err = r.make(call, patience)
					}
				}
				if err != nil {
					r.t.Errorf("%s should have passed: %v", call.name, err)
				}
			})
		}
		r.running.Wait()
	}
	for _, truth := range []reference.Truth{reference.No, reference.Yes} {
		for _, name := range modelNames {
			if r.written[name] == nil {
				r.create(name)
			}
			r.setStatus(name, truth == reference.Yes, true)
			r.setNote(name, truth)
			r.recordEvent(name)
		}
		passAll()
	}
	if r.await != nil { // These write, so they have no place among the random calls.
		a := r.written["a"]
		must(r.t, r.await.StatefulSet(a).Update(patient(r.t), step(2)))
		wantEqual(r.t, "the step", stepOf(r.get("a")), "2")
		r.write("a", nil, func() { must(r.t, r.await.Delete(patient(r.t), a)) })
	} else {
		r.write("a", nil, func() { r.delete("a") })
	}
	passAll()
	for _, call := range r.calls("a") {
		if !made[call.name] {
			r.t.Errorf("%s was never true", call.name)
		}
	}
}

func (r *modelRun) startFault() (end func()) {
	status := func(code int, verbs ...faultproxy.Verb) func() {
		defer r.proxy.CloseWatches()
		return r.proxy.Inject(faultproxy.Rule{Verbs: verbs, Resource: setResource.Resource, Fault: faultproxy.Status(code)})
	}
	switch r.random.IntN(6) {
	case 0:
		release := r.proxy.HoldEvents()
		return func() { r.proxy.ExpireWatches(); release() }
	case 1:
		return status(http.StatusTooManyRequests, faultproxy.Watch)
	case 2:
		return status(http.StatusTooManyRequests, faultproxy.Get, faultproxy.List, faultproxy.Watch)
	case 3:
		began, remove := time.Now(), status(http.StatusForbidden, faultproxy.Watch)
		return func() { remove(); r.forbidden = append(r.forbidden, [2]time.Time{began, time.Now()}) }
	case 4:
		r.proxy.DropConnections()
		return r.proxy.CloseWatches
	default:
		return r.proxy.HoldEvents()
	}
}

func (r *modelRun) change(name string) {
	obj := r.world()[name]
	switch n := r.random.IntN(20); {
	case r.written[name] == nil:
		r.create(name)
	case n < 2:
		r.write(name, nil, func() { r.delete(name) })
	case n < 6:
		obj.Generation++
		r.write(name, &obj, func() { r.written[name] = r.update(name, newGeneration) })
	case n < 15:
		r.setStatus(name, r.random.IntN(2) == 0, obj.Observed == 0 || r.random.IntN(2) == 0)
	case n < 19:
		r.setNote(name, []reference.Truth{reference.Yes, reference.Yes, reference.No, reference.No, reference.Unknown}[r.random.IntN(5)])
	default:
		r.recordEvent(name)
	}
}

func (r *modelRun) write(name string, obj *reference.Object, write func()) {
	sent := time.Now()
	write()
	if r.log = r.log.Write(name, obj, sent, time.Now()); obj == nil {
		delete(r.written, name)
	}
}

func note(truth reference.Truth) edit {
	return func(s set) { metav1.SetMetaDataAnnotation(&s.ObjectMeta, noteKey, notes[truth]) }
}

func (r *modelRun) create(name string) {
	r.incarnations++
	obj := reference.Object{Incarnation: r.incarnations, Generation: 1, Note: reference.Truth(r.random.IntN(2))}
	r.write(name, &obj, func() { r.written[name] = r.store.create(name, withUID, note(obj.Note)) })
}

func (r *modelRun) setNote(name string, truth reference.Truth) {
	obj := r.world()[name]
	obj.Note = truth
	r.write(name, &obj, func() { r.written[name] = r.update(name, note(truth)) })
}

// available gives a status that says the same to the Ready rule and in a condition.
func available(up bool, observed int64) edit {
	return func(s set) {
		condition := appsv1.StatefulSetCondition{Type: "Available", Status: corev1.ConditionFalse}
		if unready(s); up {
			ready(s)
			condition.Status, condition.Message = corev1.ConditionTrue, "all is well"
		}
		s.Status.ObservedGeneration, s.Status.Conditions = observed, []appsv1.StatefulSetCondition{condition}
	}
}

func (r *modelRun) setStatus(name string, up, catchUp bool) {
	obj := r.world()[name]
	if obj.Up = up; catchUp {
		obj.Observed = obj.Generation
	}
	r.write(name, &obj, func() { r.store.setStatus(name, available(up, int64(obj.Observed))) })
}

func eventAbout(obj set, eventType, reason, message string) *corev1.Event {
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: obj.Namespace, GenerateName: obj.Name + "-"},
		InvolvedObject: corev1.ObjectReference{APIVersion: "apps/v1", Kind: "StatefulSet", Namespace: obj.Namespace, Name: obj.Name, UID: obj.UID},
		Type:           eventType, Reason: reason, Message: message,
	}
}

func (r *modelRun) recordEvent(name string) {
	if obj := r.world()[name]; r.record != nil {
		obj.HasEvent = true
		r.write(name, &obj, func() {
			must(r.t, r.record(r.t.Context(), eventAbout(r.written[name], corev1.EventTypeNormal, "Noted", "")))
		})
	}
}

func (r *modelRun) describe(claim reference.Claim) string {
	var b strings.Builder
	fmt.Fprintf(&b, "It was about %v, and took %v. From its start, the states were:", claim.Names, claim.To.Sub(claim.From))
	for i, state := range r.log {
		if state.Sent.Before(claim.To) && (i+3 >= len(r.log) || r.log[i+3].Done.After(claim.From)) {
			fmt.Fprintf(&b, "\n%6d to %6d ms: %+v", state.Sent.Sub(claim.From).Milliseconds(), state.Done.Sub(claim.From).Milliseconds(), state.World)
		}
	}
	return b.String()
}
