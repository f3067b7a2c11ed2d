package waiter_test

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

// endsAfter checks how a call ends and that it takes want, plus at most what a reconnect costs.
func endsAfter(t *testing.T, want time.Duration, wantError error, call func(context.Context) error) {
	t.Helper()
	started := time.Now()
	wantErr(t, call(within(t, time.Minute)), wantError)
	if took := time.Since(started); took < want || took > want+500*time.Millisecond {
		t.Errorf("ended after %v, want %v", took, want)
	}
}

func TestStableFor(t *testing.T) {
	stable := func(s *server, condition podCondition) func(context.Context) error {
		return func(ctx context.Context) error {
			return errOf(waiter.WaitForObjectState(ctx, s, "a", waiter.Options{StableFor: 5 * time.Second}, condition))
		}
	}
	bubble(t, "a version that still holds does not restart it", func(t *testing.T, s *server) {
		s.put("a", phase("Running"))
		later(t, func() { s.put("a", nil) })
		endsAfter(t, 5*time.Second, nil, stable(s, running))
	})
	bubble(t, "the briefest break does", func(t *testing.T, s *server) {
		s.put("a", phase("Running"))
		later(t, func() { s.put("a", phase("Pending")); s.put("a", phase("Running")) })
		endsAfter(t, 6*time.Second, nil, stable(s, running))
	})
	bubble(t, "so does a stale status", func(t *testing.T, s *server) {
		s.put("a", conditions(1, 1, "Available=True"))
		later(t, func() { s.put("a", conditions(2, 1, "Available=True")) }, func() { s.put("a", conditions(2, 2, "Available=True")) })
		endsAfter(t, 7*time.Second, nil, stable(s, rolledOut))
	})
	bubble(t, "and a gap", func(t *testing.T, s *server) {
		s.put("a", phase("Running"))
		later(t, func() { s.unseen(func() { s.put("a", nil) }) })
		endsAfter(t, 6*time.Second, nil, stable(s, running))
	})
	bubble(t, "a silent watch proves nothing", func(t *testing.T, s *server) {
		s.put("a", phase("Running"))
		later(t, func() { s.silenceWatches(); s.put("a", phase("Pending")) })
		endsAfter(t, time.Minute, context.DeadlineExceeded, stable(s, running))
	})
}

func TestEnsure(t *testing.T) {
	for name, c := range map[string]struct {
		write func(*server)
		after time.Duration
		want  error
	}{
		"holds":                                {func(s *server) { s.put("a", nil) }, 5 * time.Second, nil},
		"breaks":                               {func(s *server) { s.put("a", conditions(1, 1, "Available=False")) }, time.Second, waiter.ErrFailed},
		"is deleted":                           {func(s *server) { s.delete("a") }, time.Second, waiter.ErrDeleted},
		"changes in a gap":                     {func(s *server) { s.unseen(func() { s.put("a", nil) }) }, time.Second, waiter.ErrGap},
		"rests through a gap":                  {func(s *server) { s.unseen(func() {}) }, 5 * time.Second, nil},
		"cannot end on stale":                  {func(s *server) { s.put("a", conditions(2, 1, "Available=True")) }, time.Minute, context.DeadlineExceeded},
		"breaks on a stale status that is new": {func(s *server) { s.put("a", conditions(2, 1, "Available=False")) }, time.Second, waiter.ErrFailed},
		"passes over a change of the spec": {func(s *server) {
			s.put("a", conditions(2, 1, "Available=True"))
			time.Sleep(9 * time.Second)
			s.put("a", conditions(2, 2, "Available=True"))
		}, 10 * time.Second, nil},
		"breaks behind a silent watch": {func(s *server) {
			s.silenceWatches()
			s.put("a", conditions(1, 1, "Available=False"))
			s.put("a", conditions(1, 1, "Available=True"))
		}, 6 * time.Second, waiter.ErrFailed},
	} {
		bubble(t, name, func(t *testing.T, s *server) {
			s.put("a", conditions(1, 1, "Available=True"))
			later(t, func() { c.write(s) })
			endsAfter(t, c.after, c.want, func(ctx context.Context) error {
				return database.EnsureState(ctx, s, "a", none, 5*time.Second, rolledOut)
			})
		})
	}
}

func TestListCounts(t *testing.T) {
	fresh, unready := conditions(1, 1, "Available=True"), conditions(1, 1, "Available=False")
	failed, stale := conditions(1, 1, "Degraded=True"), conditions(2, 1, "Available=False")
	type pods = []func(*corev1.Pod)
	timeout := context.DeadlineExceeded
	for name, c := range map[string]struct {
		pods    pods
		names   []string
		count   waiter.Count
		matches int
		want    error
	}{
		"at least, beside a failure": {pods{fresh, failed}, nil, waiter.AtLeast(1), 1, nil},
		"exactly, one too many":      {pods{fresh, fresh, unready}, nil, waiter.Exactly(2), 2, timeout},
		"exactly, with a failure":    {pods{fresh, failed}, nil, waiter.Exactly(2), 1, waiter.ErrFailed},
		"exactly none":               {nil, nil, waiter.Exactly(0), 0, nil},
		"all of nothing":             {nil, nil, waiter.All(), 0, timeout},
		"all, not half a list":       {pods{fresh, unready}, nil, waiter.All(), 1, timeout},
		"all, a name is missing":     {pods{fresh, fresh}, []string{"a", "z"}, waiter.All(), 1, timeout},
		"all, a name is repeated":    {pods{fresh, unready}, []string{"a", "a"}, waiter.All(), 1, nil},
		"none of nothing":            {nil, nil, waiter.None(), 0, nil},
		"none, beside a failure":     {pods{unready, failed}, nil, waiter.None(), 0, nil},
		"none, with a stale status":  {pods{stale}, nil, waiter.None(), 0, timeout},
	} {
		bubble(t, name, func(t *testing.T, s *server) {
			for i, status := range c.pods {
				s.put(podNames[i], status)
			}
			matches, err := database.WaitForList(within(t, time.Second), s, waiter.Selector{Names: c.names}, none, c.count, rolledOut)
			if wantErr(t, err, c.want); len(matches) != c.matches {
				t.Errorf("got %d matches, want %d", len(matches), c.matches)
			}
		})
	}
}

func TestASilentWatchIsReplaced(t *testing.T) {
	bubble(t, "after the stall timeout", func(t *testing.T, s *server) {
		s.put("a", phase("Pending"))
		later(t, func() { s.silenceWatches(); s.put("a", phase("Running")) })
		endsAfter(t, 33*time.Second, nil, func(ctx context.Context) error {
			return errOf(waiter.WaitForObjectState(ctx, s, "a", none, running))
		})
	})
}

func TestSlowConditionsDoNotOutliveTheContext(t *testing.T) {
	slow := func(*corev1.Pod) (bool, error) { time.Sleep(time.Second / 4); return false, nil }
	bubble(t, "on a long list or history", func(t *testing.T, s *server) {
		for i := range 300 {
			s.put(fmt.Sprint("p", i), nil)
		}
		endsAfter(t, time.Minute, context.DeadlineExceeded, func(ctx context.Context) error {
			return errOf(database.WaitForList(ctx, s, everything, none, waiter.None(), slow))
		})
		o := must(database.Observe(t.Context(), s, everything, none))
		endsAfter(t, time.Minute, context.DeadlineExceeded, func(ctx context.Context) error { return errOf(o.Await(ctx, slow)) })
	})
}

func TestTheLongestStallTimeout(t *testing.T) {
	bubble(t, "still watches", func(t *testing.T, s *server) {
		later(t, func() { s.put("a", phase("Running")) })
		endsAfter(t, time.Second, nil, func(ctx context.Context) error {
			return errOf(database.WaitForState(ctx, s, "a", waiter.Options{StallTimeout: math.MaxInt64}, running))
		})
	})
}

func TestAnOutageCostsFewRequests(t *testing.T) {
	bubble(t, "one minute", func(t *testing.T, s *server) {
		s.fail(errDown)
		wantErr(t, errOf(waiter.WaitForObjectState(within(t, time.Minute), s, "a", none, running)), context.DeadlineExceeded)
		if s.requests < 20 || s.requests > 30 {
			t.Errorf("made %d requests", s.requests)
		}
	})
}
