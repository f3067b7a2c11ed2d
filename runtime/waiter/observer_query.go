package waiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// query is one question put to an observer's history. It keeps what an error will need.
type query struct {
	history *history
	goal    string
	// states names the conditions that were asked about.
	states  string
	started time.Time

	mu     sync.Mutex // Guards the rest against Ginkgo's progress reports.
	latest map[types.NamespacedName]judgedObject
	// transitions is kept if only one name is selected.
	transitions objectHistory
}

func (h *history) newQuery(goal, states string, started time.Time) *query {
	return &query{
		history: h, goal: goal, states: states, started: started,
		latest: map[types.NamespacedName]judgedObject{}, transitions: objectHistory{tracker: &h.tracker},
	}
}

func (q *query) setGoal(goal string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.goal = goal
}

var wasDeleted = unmetBecause("it was deleted")

// judges reports whether conditions are to see the event's object.
func (h *history) judges(event Event[Object]) bool {
	return event.Action != Deleted || h.call.options.TolerateDelete
}

// judge puts one event to the conditions.
func (q *query) judge(event Event[Object], checks []verdict.Check) verdict.Judgement {
	j := wasDeleted
	if q.history.judges(event) {
		j = q.history.call.judge(event.Obj, checks)
	}
	q.note(event, j)
	return j
}

func (q *query) note(event Event[Object], j verdict.Judgement) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.latest[object.Key(event.Obj)] = judgedObject{event.Obj, j}
	if q.history.call.onlyName() != "" {
		q.transitions.add(event, j)
	}
}

func (q *query) explain() *Error {
	h := q.history
	h.Lock()
	e := h.explain()
	if gap := h.gapError(); gap != nil {
		e.also = append(e.also, gap)
		e.addEvidence([]string{gap.Error()}, nil)
	}
	h.Unlock()
	e.Elapsed = time.Since(q.started)

	q.mu.Lock()
	defer q.mu.Unlock()
	e.Goal = q.goal
	if q.states != "" {
		e.phrase = fmt.Sprintf("not %s (%s)", q.goal, text.Line(q.states, maxName))
	}
	if name := h.call.onlyName(); name != "" {
		e.Name = name
		e.Selector = ""
		q.transitions.explain(e)
		return e
	}
	var offenders []offender
	for _, m := range q.latest {
		offenders = append(offenders, h.call.offender(e.GVK.Kind, m))
	}
	e.Selected = len(offenders)
	e.setOffenders(offenders)
	return e
}

func (q *query) fail(ctx context.Context, cause error) error {
	return q.history.call.options.diagnose(ctx, q.explain().endedBy(ctx, cause))
}

// search finds an event for each of the stages in turn, and waits for those that have not come.
func (h *history) search(ctx context.Context, names string, stages ...[]verdict.Check) (Object, error) {
	if err := validateChecks(slices.Concat(stages...)); err != nil {
		return nil, err
	}
	q := h.newQuery("seen "+unnamedState, names, time.Now())
	if len(stages) > 1 {
		q.setGoal(fmt.Sprintf("seen in state 1 of %d", len(stages)))
	}
	defer attachToGinkgo(ctx, q.explain)()
	ctx, cancel := withTimeout(ctx, h.call.options.Timeout)
	defer cancel()
	var last Object
	var failure lastingFailure
	reached := 0
	for position := 0; ctx.Err() == nil; {
		event, ok := h.nextEventWithin(ctx, &position, &failure)
		if !ok {
			break
		}
		last = event.Obj
		if reached > 0 && position <= h.existing {
			continue // The first list is in order of name, which says nothing about time.
		}
		switch j := q.judge(event, stages[reached]); {
		case j.Holds():
			if reached++; reached == len(stages) {
				return last, nil
			}
			failure = lastingFailure{}
			q.setGoal(fmt.Sprintf("seen in state %d of %d after state %d", reached+1, len(stages), reached))
		case j.Outcome == verdict.Broken:
			return last, q.fail(ctx, finalError(j))
		case j.Outcome == verdict.Failed && h.call.onlyName() != "":
			failure.err = finalError(j)
			failure.since = cmp.Or(failure.since, event.Time)
		default:
			failure = lastingFailure{}
		}
	}
	if failure.lasted && ctx.Err() == nil {
		return last, q.fail(ctx, failure.err)
	}
	cause := ctx.Err()
	h.Lock()
	switch {
	case cause != nil:
	case h.err != nil:
		cause = errorLike(h.err, "the observer has ended: %v", h.err.Cause)
	default:
		cause = errors.New("the observer has been stopped")
	}
	h.Unlock()
	return last, q.fail(ctx, cause)
}

// lastingFailure is a run of failed versions of one object.
type lastingFailure struct {
	err   error
	since time.Time
	// lasted says that the history has caught up with a time past the end of the grace.
	lasted bool
}

// nextEventWithin is nextEvent, but it stops waiting once the failure, if there is one, has lasted.
func (h *history) nextEventWithin(ctx context.Context, position *int, failure *lastingFailure) (Event[Object], bool) {
	if failure.err == nil {
		return h.nextEvent(ctx, position)
	}
	grace := h.call.options.FailureGrace
	end := failure.since.Add(grace)
	withinGrace, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	if event, ok := h.nextEvent(withinGrace, position); ok || failure.lasted || time.Now().Before(end) {
		return event, ok
	}
	// A recovery may be on its way.
	failure.lasted = grace == 0 || h.catchUp(ctx, stream.State) == nil
	return h.nextEvent(withinGrace, position)
}
