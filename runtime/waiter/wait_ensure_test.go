package waiter_test

import (
	"context"
	"testing"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

func TestEnsureObjectList(t *testing.T) {
	stays := func(s *server, count waiter.Count, conditions ...podCondition) func(context.Context) error {
		return func(ctx context.Context) error {
			return waiter.EnsureObjectList(ctx, s, everything, none, 5*time.Second, count, conditions...)
		}
	}
	bubble(t, "passes after its period", func(t *testing.T, s *server) {
		later(t, func() { s.put("a", phase("Pending")) })
		endsAfter(t, 5*time.Second, nil, stays(s, waiter.None(), running))
	})
	bubble(t, "fails on an object that comes and goes", func(t *testing.T, s *server) {
		later(t, func() { s.put("a", nil); s.delete("a") })
		endsAfter(t, time.Second, waiter.ErrFailed, stays(s, waiter.None()))
	})
	bubble(t, "finds one that a silent watch hid", func(t *testing.T, s *server) {
		later(t, func() { s.silenceWatches(); s.put("a", nil); s.delete("a") })
		wantErr(t, stays(s, waiter.None())(t.Context()), waiter.ErrFailed)
	})
	bubble(t, "does not pass across a gap", func(t *testing.T, s *server) {
		later(t, func() { s.unseen(func() {}) })
		wantErr(t, stays(s, waiter.None())(t.Context()), waiter.ErrGap)
	})
	bubble(t, "passes over a stale status, and does not end on it", func(t *testing.T, s *server) {
		s.put("a", conditions(1, 1, "Available=True"))
		later(t, func() { s.put("a", conditions(2, 1, "Available=True")) })
		endsAfter(t, time.Minute, context.DeadlineExceeded, stays(s, waiter.All(), rolledOut))
	})
}

func TestEnsureNoneAgreesWithNever(t *testing.T) {
	degraded := database.HasCondition("Degraded", "True")
	put := func(generation, observed int64, condition string) func(*server) {
		return func(s *server) { s.put("a", conditions(generation, observed, condition)) }
	}
	suspect := put(2, 1, "Degraded=True")
	harmless := put(2, 1, "Degraded=False")
	current := put(2, 2, "Degraded=False")
	empty := func(s *server) { s.put("a", nil) }
	remove := func(s *server) { s.delete("a") }
	for name, c := range map[string]struct {
		writes []func(*server)
		want   error
	}{
		"an empty status":                      {[]func(*server){empty}, nil},
		"a stale match that is deleted":        {[]func(*server){suspect, remove}, waiter.ErrGap},
		"only a stale version came between":    {[]func(*server){suspect, harmless, remove}, waiter.ErrGap},
		"a current version came between":       {[]func(*server){suspect, current, remove}, nil},
		"a stale version that would not match": {[]func(*server){harmless, remove}, nil},
	} {
		for _, count := range []waiter.Count{waiter.None(), waiter.Matching(0)} {
			bubble(t, name+", "+count.String(), func(t *testing.T, s *server) {
				o := must(database.Observe(t.Context(), s, everything, none))
				later(t, func() {
					for _, write := range c.writes {
						write(s)
					}
				})
				wantErr(t, waiter.EnsureObjectList(within(t, time.Minute), s, everything, none, 5*time.Second, count, degraded), c.want)
				wantErr(t, o.Never(t.Context(), degraded), c.want)
			})
		}
		bubble(t, name+", beside one match", func(t *testing.T, s *server) {
			s.put("b", conditions(1, 1, "Degraded=True"))
			later(t, func() {
				for _, write := range c.writes {
					write(s)
				}
			})
			wantErr(t, waiter.EnsureObjectList(within(t, time.Minute), s, everything, none, 5*time.Second, waiter.Matching(1), degraded), c.want)
		})
	}
}
