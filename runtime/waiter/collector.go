package waiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/runtime/internal/callback"
	"github.com/waiter-gen/waiter-gen/runtime/internal/monitor"
	"github.com/waiter-gen/waiter-gen/runtime/internal/object"
	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
)

// Status is where a collected object stands.
type Status string

// The statuses of a collected object.
const (
	// Unknown means that it has not been read yet, or can be read no longer.
	Unknown Status = "Unknown"
	// NotFound means that a name does not exist, or that nothing matches a selector.
	NotFound Status = "NotFound"
	// InProgress means that its conditions do not hold yet.
	InProgress Status = "InProgress"
	// Current means that its conditions hold.
	Current Status = "Current"
	// Failed means that a condition returned an error other than [Pending].
	Failed Status = "Failed"
	// Terminating means that it is being deleted.
	Terminating Status = "Terminating"
)

// ObjectStatus is one row of a collector.
type ObjectStatus struct {
	// ID identifies the row for the life of the collector.
	ID int
	// GVK and Namespace are filled in later if the client does not tell them.
	GVK             schema.GroupVersionKind
	Namespace, Name string
	// Selector is set, and Name empty, on the row that stands for a selector while nothing matches.
	Selector string
	Status   Status
	// Reason is one printable line.
	Reason string
	// Since is when Status last changed.
	Since time.Time
	// Removed tells OnChange that the row is gone. Only rows for names outlast their objects.
	Removed bool
	// Object is a copy, or nil if there is no object.
	Object Object
}

// CollectorOptions adjusts a collector.
type CollectorOptions struct {
	// OnChange is called when a row appears, is removed, or changes its status or reason. Calls come
	// one at a time and in order, on a goroutine of their own, and may use the collector. If it falls
	// 10,000 changes behind, it is given only the latest change of each row.
	OnChange func(ObjectStatus)
}

// Collector tracks the latest status of objects of many kinds and namespaces. Add objects with the
// generated Collect functions or [CollectObject]. It is safe for concurrent use.
type Collector struct {
	// parent is the caller's context. ctx also ends with Stop.
	parent, ctx context.Context
	cancel      context.CancelFunc
	onChange    func(ObjectStatus)
	guard       callback.Guard
	turns       *stream.Turns

	state   monitor.Monitor
	rowSets []*rowSet
	totals  map[Status]int
	rows    int
	lastID  int
	changed time.Time
	// failure is the first stream that ended for good, or callback that panicked.
	failure error
	queue   changeQueue
	// hasOnlyNames says that the caller has named each object, and asks whether it is ready.
	hasOnlyNames bool
	// running counts the goroutines.
	running int
}

const (
	fewCalls = 3
	// quickReadOfCollector takes a token of the rate limiter only if one is to be had at once.
	quickReadOfCollector = 50 * time.Millisecond
	// callbackGrace is how long Stop waits for a running callback once the context has ended.
	callbackGrace = 200 * time.Millisecond
)

// NewCollector returns an empty collector, which runs until it is stopped or ctx ends.
func NewCollector(ctx context.Context, options CollectorOptions) *Collector {
	running, cancel := context.WithCancel(ctx)
	return &Collector{parent: ctx, ctx: running, cancel: cancel, onChange: options.OnChange, turns: stream.NewTurns(), totals: map[Status]int{}, changed: time.Now()}
}

// add takes a Collect call. staysDone, if set, tells the objects whose removal does not matter.
func (c *Collector) add(collect *call, staysDone func(Object) bool) error {
	if c == nil || c.ctx == nil {
		return invalid(errors.New("the collector is nil or zero; make one with NewCollector"))
	}
	c.state.Lock()
	defer c.state.Unlock()
	if c.ctx.Err() != nil {
		return invalid(fmt.Errorf("the collector has ended (%w); make a new one", context.Cause(c.ctx)))
	}
	// Each call makes a few reads. Many calls, or one for each name, would exhaust a rate limiter.
	if collect.onlyName() != "" || len(c.rowSets) >= fewCalls {
		collect.config.QuickRead = quickReadOfCollector
	}
	collect.config.Turns = c.turns
	set := newRowSet(c, collect)
	set.staysDone = staysDone
	c.rowSets = append(c.rowSets, set)
	c.spawn(set.run, set.fail)
	return nil
}

// Snapshot returns a copy of every row, in order of kind, namespace and name.
func (c *Collector) Snapshot() []ObjectStatus {
	var rows []ObjectStatus
	c.state.Lock()
	for _, set := range c.rowSets {
		for _, r := range set.rows {
			rows = append(rows, r.ObjectStatus)
		}
	}
	c.state.Unlock()
	for i := range rows {
		rows[i].Object = object.Clone(rows[i].Object)
	}
	slices.SortFunc(rows, func(a, b ObjectStatus) int {
		return cmp.Or(cmp.Compare(a.GVK.Kind, b.GVK.Kind), cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	return rows
}

// Status sums up the rows: Failed if any is; else Unknown if any is, or there are none; else the
// status that they all share; else InProgress.
func (c *Collector) Status() Status {
	c.state.Lock()
	defer c.state.Unlock()
	return c.aggregate()
}

func (c *Collector) aggregate() Status {
	switch {
	case c.totals[Failed] > 0:
		return Failed
	case c.totals[Unknown] > 0, c.rows == 0:
		return Unknown
	}
	for _, status := range []Status{Current, NotFound, Terminating} {
		if c.totals[status] == c.rows {
			return status
		}
	}
	return InProgress
}

// Stop ends all watches, and returns once OnChange has had its last call. From a callback, it
// returns at once. Once the collector's context has ended, OnChange gets no further call, and Stop
// does not wait long for one that is running. The rows stay as they were.
func (c *Collector) Stop() {
	c.state.Lock()
	c.cancel()
	c.state.Unlock()
	if c.guard.Inside() {
		return
	}
	idle := func() bool { return c.running == 0 }
	if c.state.Await(c.parent, idle) != nil {
		grace, cancel := context.WithTimeout(context.Background(), callbackGrace)
		defer cancel()
		_ = c.state.Await(grace, idle) // A callback that is still running is left to finish by itself.
	}
}

// spawn runs users' code on a goroutine that Stop waits for. It must be called under the lock.
func (c *Collector) spawn(run func(), abort func(error)) {
	c.running++
	go func() {
		defer c.state.Locked(func() {
			c.running--
			c.state.Broadcast()
		})
		c.guard.Run(run, abort)
	}()
}
