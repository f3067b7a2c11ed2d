package waiter

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

// rowSet keeps the rows of one Collect call. All but run and fail need the collector's lock.
type rowSet struct {
	collector *Collector
	tracker
	// rows holds the objects, and a placeholder for each name or selector that has none.
	rows map[rowKey]*row
	// present counts the objects behind each placeholder.
	present map[rowKey]int
	// unmet counts the rows that are not Current, and failures those that are Failed.
	unmet, failures int
	// failuresSeen counts the times that a row was seen to turn Failed, and lastFailure is the latest.
	// A Wait must hear of it even if the row has moved on by the time that it looks.
	failuresSeen int
	lastFailure  offender
	staysDone    func(Object) bool
	// failedAt is the latest ticket that was answered while a row was Failed.
	failedAt uint64
	// setbacks counts the times that a row was not Current. A gap counts too, since it may hide one.
	setbacks int
}

type rowKey struct {
	types.NamespacedName
	placeholder bool
}

type row struct {
	ObjectStatus
	verdict.Judgement
	// outlived says that the object is gone, and the row stays Current under Options.TolerateDelete.
	outlived bool
}

func newRowSet(c *Collector, call *call) *rowSet {
	s := &rowSet{
		collector: c, tracker: newTracker(c.ctx, call),
		rows: map[rowKey]*row{}, present: map[rowKey]int{},
	}
	for _, name := range s.placeholderNames() {
		s.set(s.placeholderFor(name), nil, Unknown, unmetBecause("not read yet"))
	}
	return s
}

func (s *rowSet) placeholderFor(name string) rowKey {
	if len(s.call.selector.Names) == 0 {
		name = ""
	}
	return rowKey{NamespacedName: types.NamespacedName{Name: name}, placeholder: true}
}

func (s *rowSet) run() {
	// A list is applied as a whole, so that Wait never judges half of one.
	var batch []judgedChange
	ctx := s.collector.ctx
	err := s.runJudged(ctx, s.call.judgeChange, func(next judgedChange) bool {
		if batch = append(batch, next); next.Partial {
			return true
		}
		s.collector.state.Lock()
		defer s.collector.state.Unlock()
		for _, b := range batch {
			s.note(b.Change)
			s.apply(b.Change, b.Judgement)
		}
		batch = nil
		s.collector.state.Broadcast()
		return true
	})
	if err != nil && ctx.Err() == nil {
		s.fail(err)
	}
}

func (s *rowSet) apply(change stream.Change, j verdict.Judgement) {
	if change.Type == stream.Gap {
		s.setbacks++
	}
	if change.Type == stream.CaughtUp && s.failures > 0 {
		s.failedAt = change.Ticket
		s.lastFailure = slices.MinFunc(s.offenders(), compareOffenders)
	}
	if change.Obj == nil {
		s.updatePlaceholders(change)
		return
	}
	key := rowKey{NamespacedName: object.Key(change.Obj)}
	placeholder := s.placeholderFor(change.Obj.GetName())
	r := s.rows[key]
	outlives := s.outlives(r, change, j)
	if outlives && change.Type != stream.Added {
		s.set(key, change.Obj, Current, verdict.Judgement{Outcome: verdict.Holds})
		r.outlived = change.Type == stream.Deleted
		return
	}
	switch change.Type {
	case stream.Deleted:
		s.present[placeholder]--
		if s.present[placeholder] == 0 && placeholder.Name != "" {
			s.move(key, placeholder)
		} else {
			s.remove(key)
		}
		if s.present[placeholder] == 0 {
			s.set(placeholder, nil, NotFound, absence(placeholder))
		}
		return
	case stream.Added:
		if r != nil && r.outlived {
			r.outlived = false
			break
		}
		if s.present[placeholder]++; s.present[placeholder] > 1 {
			break
		}
		if placeholder.Name != "" {
			s.move(placeholder, key)
		} else {
			defer s.remove(placeholder) // Last, so that OnChange never sees this call without a row.
		}
	default:
	}
	switch {
	case outlives:
		s.set(key, change.Obj, Current, verdict.Judgement{Outcome: verdict.Holds})
	case change.Obj.GetDeletionTimestamp() != nil:
		s.set(key, change.Obj, Terminating, verdict.Judgement{Outcome: verdict.Pending})
	case j.Holds():
		s.set(key, change.Obj, Current, j)
	case j.Outcome.IsFinal():
		// What the first list shows may be older than a Wait, which catches up before it believes that.
		if s.listed && (r == nil || r.Status != Failed) {
			s.failuresSeen++
			s.lastFailure = s.call.offender(s.gvk.Kind, judgedObject{change.Obj, j})
		}
		s.set(key, change.Obj, Failed, j)
	default:
		s.set(key, change.Obj, InProgress, j)
	}
}

// outlives reports whether a row is Current though its object is going or gone.
func (s *rowSet) outlives(r *row, change stream.Change, j verdict.Judgement) bool {
	if change.Type != stream.Deleted && change.Obj.GetDeletionTimestamp() == nil {
		return false
	}
	if s.staysDone != nil && s.staysDone(change.Obj) {
		return true
	}
	return s.call.options.TolerateDelete && (j.Holds() || change.Type != stream.Added && r.Status == Current)
}

func absence(placeholder rowKey) verdict.Judgement {
	if placeholder.Name == "" {
		return unmetBecause("nothing matches the selector")
	}
	return unmetBecause("not found")
}

func (s *rowSet) updatePlaceholders(change stream.Change) {
	if change.Type != stream.Listed && (change.Type != stream.Retrying || s.listed) {
		return
	}
	for _, name := range s.placeholderNames() {
		switch key := s.placeholderFor(name); {
		case s.present[key] > 0:
		case change.Type == stream.Retrying:
			s.set(key, nil, Unknown, unmetBecause(change.Err.Error()))
		case change.Err != nil:
			s.set(key, nil, NotFound, unmetBecause(change.Err.Error()))
		default:
			s.set(key, nil, NotFound, absence(key))
		}
	}
}

func (s *rowSet) placeholderNames() []string {
	if len(s.call.selector.Names) == 0 {
		return []string{""}
	}
	return s.call.selector.Names
}

// fail marks every row as no longer known.
func (s *rowSet) fail(err error) {
	c := s.collector
	c.state.Lock()
	defer c.state.Unlock()
	c.failure = cmp.Or(c.failure, err)
	for key, r := range s.rows {
		s.set(key, r.Object, Unknown, unmetBecause(err.Error()))
	}
	c.state.Broadcast()
}

func (s *rowSet) set(key rowKey, obj Object, status Status, j verdict.Judgement) {
	c := s.collector
	r := s.rows[key]
	isNew := r == nil
	if isNew {
		c.lastID++
		r = &row{ObjectStatus: ObjectStatus{ID: c.lastID, Namespace: s.namespace, Name: key.Name}}
		if key.Name == "" {
			r.Selector = text.Line(s.call.selector.describe(), maxName)
		}
		s.rows[key] = r
	} else {
		s.count(r.Status, -1)
	}
	s.count(status, +1)
	if status != Current {
		s.setbacks++
	}

	var reasons []string
	for _, v := range j.Unmet {
		obvious := "" // The name of the only condition would just use up a table's width.
		if len(s.call.checks) == 1 {
			obvious = v.Name
		}
		reasons = append(reasons, Unmet{v.Name, v.Reason}.describe(obvious))
	}
	if status == Terminating && len(obj.GetFinalizers()) > 0 {
		reasons = append(reasons, "held by finalizers "+strings.Join(obj.GetFinalizers(), ", "))
	}
	reason := text.Line(strings.Join(reasons, "; "), maxReason)
	changed := r.Status != status || r.Reason != reason
	if r.Status != status {
		r.Since = time.Now()
	}
	if obj != nil {
		r.Namespace = obj.GetNamespace()
	}
	r.GVK = s.gvk
	r.Object = obj
	r.Status = status
	r.Reason = reason
	r.Judgement = j
	if changed {
		c.notify(r.ObjectStatus, isNew)
	}
}

func (s *rowSet) count(status Status, delta int) {
	s.collector.rows += delta
	s.collector.totals[status] += delta
	if status != Current {
		s.unmet += delta
	}
	if status == Failed {
		s.failures += delta
	}
}

// move lets a name keep its row as its object comes and goes.
func (s *rowSet) move(from, to rowKey) {
	s.rows[to] = s.rows[from]
	delete(s.rows, from)
}

func (s *rowSet) remove(key rowKey) {
	c := s.collector
	last := s.rows[key].ObjectStatus
	delete(s.rows, key)
	s.count(last.Status, -1)
	if !key.placeholder {
		last.Status = NotFound
		last.Reason = "no longer selected"
		last.Since = time.Now()
		last.Object = nil
	}
	last.Removed = true
	c.notify(last, false)
}

func (s *rowSet) offenders() []offender {
	var offenders []offender
	for _, r := range s.rows {
		switch {
		case r.Status == Current:
		case r.Object != nil:
			offenders = append(offenders, s.call.offender(s.gvk.Kind, judgedObject{r.Object, r.Judgement}))
		default:
			offenders = append(offenders, missingOffender(s.gvk.Kind, r.Namespace, cmp.Or(r.Name, "("+r.Selector+")"), r.Reason))
		}
	}
	return offenders
}
