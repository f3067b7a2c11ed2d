package waiter

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// listGoal implements WaitForObjectList. Running totals make the work for each event constant.
type listGoal struct {
	tracker *tracker
	count   Count
	objects map[types.NamespacedName]judgedObject
	totals  map[verdict.Outcome]int
	// present counts the objects of each name that has any, if names were asked for.
	present map[string]int
}

func newListGoal(w *wait, count Count) *listGoal {
	return &listGoal{tracker: &w.tracker, count: count, objects: map[types.NamespacedName]judgedObject{}, totals: map[verdict.Outcome]int{}, present: map[string]int{}}
}

func waitForList(ctx context.Context, c *call, count Count) ([]Object, error) {
	if err := count.validate(); err != nil {
		return nil, err
	}
	w := newWait(ctx, c, c.options.StableFor)
	g := newListGoal(w, count)
	err := w.run(ctx, g)
	return g.matches(), err
}

// matches returns the objects that match, in order of namespace and name.
func (g *listGoal) matches() []Object {
	objects := make([]Object, 0, g.totals[verdict.Holds])
	// Sorting the objects themselves would look up an unstructured one's name for each comparison.
	for _, key := range slices.SortedFunc(maps.Keys(g.objects), object.CompareKeys) {
		if m := g.objects[key]; m.Holds() {
			objects = append(objects, m.obj)
		}
	}
	return objects
}

func (g *listGoal) judge(change stream.Change) finding {
	c := g.tracker.call
	switch {
	case !g.count.limitsMatches() || !c.judges(change):
		return c.judgeChange(change)
	case c.options.IgnoreGeneration:
		return finding{Judgement: judgeAsItStands(change.Obj, forNegative(c.checks))}
	default:
		wary, _ := judgeWarily(change.Obj, c.checks)
		return finding{Judgement: wary}
	}
}

func (g *listGoal) apply(change stream.Change, f finding) error {
	j := f.Judgement
	if change.Obj == nil {
		return nil
	}
	key := object.Key(change.Obj)
	if old, ok := g.objects[key]; ok {
		g.tally(key, old, -1)
	}
	if change.Type == stream.Deleted {
		delete(g.objects, key)
		return nil
	}
	g.objects[key] = judgedObject{change.Obj, j}
	g.tally(key, g.objects[key], +1)
	if j.Outcome == verdict.Broken {
		return fmt.Errorf("%s: %w", qualifiedName(key.Namespace, key.Name), finalError(j))
	}
	return nil
}

func (g *listGoal) tally(key types.NamespacedName, m judgedObject, delta int) {
	g.totals[m.Outcome] += delta
	if len(g.tracker.call.selector.Names) == 0 {
		return
	}
	if g.present[key.Name] += delta; g.present[key.Name] == 0 {
		delete(g.present, key.Name)
	}
}

func (g *listGoal) assess() (verdict.Outcome, error) {
	if g.totals[verdict.Failed] > 0 && (g.count.rule == exactly || g.count.rule == all) {
		first := slices.MinFunc(g.failures(), object.CompareKeys)
		return verdict.Failed, errorLike(finalError(g.objects[first].Judgement), "%s failed", qualifiedName(first.Namespace, first.Name))
	}
	if g.outcome() == verdict.Holds && !g.tracker.unserved {
		return verdict.Holds, nil
	}
	return verdict.Pending, nil
}

func (g *listGoal) outcome() verdict.Outcome {
	return g.count.judge(census{
		selected: len(g.objects), matched: g.totals[verdict.Holds], undecided: g.totals[verdict.Undecided],
		missing: len(g.tracker.call.selector.Names) - len(g.present),
	})
}

func (g *listGoal) failures() []types.NamespacedName {
	var keys []types.NamespacedName
	for key, m := range g.objects {
		if m.Outcome == verdict.Failed {
			keys = append(keys, key)
		}
	}
	return keys
}

func (g *listGoal) nameMatches() string {
	matches := g.matches()
	var names []string
	for _, obj := range head(matches, maxOffenders) {
		names = append(names, text.Line(qualifiedName(obj.GetNamespace(), obj.GetName()), maxName))
	}
	return text.List(names, ", ", maxLine-20, len(matches)-len(names))
}

func (g *listGoal) explain(e *Error) {
	c := g.tracker.call
	e.Goal = g.count.String() + " matching"
	e.phrase = "does not have " + e.Goal
	if g.count.rule == none {
		e.phrase = "not free of matches"
	}
	e.Selected = len(g.objects)
	e.Matched = g.totals[verdict.Holds]
	e.isShort = e.Listed && (e.Selected < g.count.n || g.count.rule == all && e.Selected == 0)
	switch n := g.count.n; {
	case g.count.rule == exactly && e.Selected > n:
		e.phrase = fmt.Sprintf("does not have exactly %d selected", n)
		e.hint = fmt.Sprintf("%d are selected, and Exactly(%d) allows no others; Matching(%[2]d) counts only those that match", e.Selected, n)
	case e.Matched < n, g.count.rule == all && len(g.present) < len(c.selector.Names):
		e.matches = g.nameMatches()
	}

	var offenders []offender
	tooMany := g.count.rule == none || g.count.rule == exactly && e.Selected > g.count.n || g.count.rule == matching && e.Matched > g.count.n
	for _, m := range g.objects {
		switch {
		case m.Holds() && tooMany:
			offenders = append(offenders, c.offender(e.GVK.Kind, judgedObject{m.obj, unmetBecause("it matches")}))
		case m.Holds(), tooMany && g.count.rule != exactly && (m.Outcome == verdict.Pending || m.Outcome == verdict.Failed):
		default:
			offenders = append(offenders, c.offender(e.GVK.Kind, m))
		}
	}
	for _, name := range c.selector.Names {
		if g.present[name] == 0 && e.Listed && !tooMany {
			offenders = append(offenders, missingOffender(e.GVK.Kind, e.Namespace, name, "not found"))
		}
	}
	e.setOffenders(offenders)
}
