package waiter

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// graceClock implements Options.FailureGrace for the consumer of a stream. It makes a failure look
// pending, and hands it back once it has lasted. Use it only on the stream's goroutine.
type graceClock struct {
	grace   time.Duration
	stream  *stream.Stream
	failing map[types.NamespacedName]*gracedFailure
}

type gracedFailure struct {
	judgedObject
	since time.Time
	// timer asks the stream to catch up when the grace ends. A recovery may be on its way by then.
	timer *time.Timer
	// lasted says that the grace is over.
	lasted bool
}

// appendChange appends next as the consumer should see it, after any failures that have now lasted.
func (g *graceClock) appendChange(changes []judgedChange, next judgedChange) []judgedChange {
	switch {
	case g.grace == 0:
	case next.Obj != nil:
		next.Judgement = g.note(next)
	case next.Type == stream.Gap:
		for _, f := range g.failing {
			if !f.lasted {
				g.start(f) // It may have recovered, and failed again, unseen.
			}
		}
	case next.Type == stream.CaughtUp:
		for _, key := range slices.SortedFunc(maps.Keys(g.failing), object.CompareKeys) {
			if f := g.failing[key]; !f.lasted && next.Time.Sub(f.since) >= g.grace {
				g.stopTimer(f)
				f.lasted = true
				changes = append(changes, judgedChange{stream.Change{Type: stream.Modified, Obj: f.obj, Old: f.obj, Partial: true}, finding{Judgement: f.Judgement}})
			}
		}
	}
	return append(changes, next)
}

func (g *graceClock) note(next judgedChange) verdict.Judgement {
	key := object.Key(next.Obj)
	f := g.failing[key]
	if f != nil && (next.Outcome != verdict.Failed || next.Type == stream.Deleted) {
		g.stopTimer(f)
		delete(g.failing, key)
	}
	if next.Outcome != verdict.Failed {
		return next.Judgement
	}
	if f == nil {
		f = &gracedFailure{}
		if next.Type != stream.Deleted {
			g.failing[key] = f
			g.start(f)
		}
	}
	if f.judgedObject = (judgedObject{next.Obj, next.Judgement}); f.lasted {
		return next.Judgement
	}
	unmet := slices.Clone(next.Unmet)
	unmet[len(unmet)-1].Reason += fmt.Sprintf("; a failure once it has lasted %v", g.grace)
	return verdict.Judgement{Outcome: verdict.Pending, Unmet: unmet}
}

func (g *graceClock) start(f *gracedFailure) {
	g.stopTimer(f)
	f.since = time.Now()
	f.timer = time.AfterFunc(g.grace, func() { g.stream.CatchUp(stream.State) })
}

func (g *graceClock) stopTimer(f *gracedFailure) {
	if f.timer != nil && !f.timer.Stop() {
		g.stream.Withdraw(1)
	}
	f.timer = nil
}

func (g *graceClock) stop() {
	for _, f := range g.failing {
		g.stopTimer(f)
	}
}
