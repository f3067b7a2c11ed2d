package account

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
)

// action is what a change does to its object.
type action int

const (
	creates action = iota
	modifies
	deletes
	// vanishes is a deletion that was only noticed.
	vanishes
	// changesNothing is a write that left the object as it was.
	changesNothing
	// writesUnseen is a write whose effect is not known.
	writesUnseen
	// recordsEvent has the Event's involved object as its target.
	recordsEvent
)

// change is one line of the history.
type change struct {
	at time.Time
	// estimated says that at comes from a timestamp, which has only whole seconds.
	estimated bool
	actor     string
	action    action
	target    traffic.Target
	details   []string
	// spec is that of a new object.
	spec any
	// shape is alike for the turns of a loop.
	shape string
	// write is nil for a change that was only seen in a read.
	write *call
	// revision is the object's resourceVersion afterwards, or zero.
	revision uint64
	// heading and count are an Event's.
	heading string
	count   int
	// varies says that the Events which it counts had different messages.
	varies bool
}

func (c change) isTests() bool { return c.actor == traffic.Test && c.write != nil }

func (a *Account) objectChanges() []change {
	for _, c := range filter(a.calls, (*call).foundNothing) {
		a.lastMissed[keyOf(c.Target)] = c.Start
	}
	var changes []change
	// An owner must be placed before what it owns.
	depths := map[*life]int{}
	for _, l := range a.lives {
		depths[l] = a.depth(l)
	}
	lives := slices.Clone(a.lives)
	slices.SortStableFunc(lives, func(x, y *life) int { return depths[x] - depths[y] })
	for _, l := range lives {
		of := a.changesOf(l)
		if obj := l.latest(); obj != nil && len(of) > 0 && of[0].action == creates {
			a.born[obj.GetUID()] = of[0].at
		}
		changes = append(changes, of...)
	}
	return changes
}

// depth counts the known owners above an object.
func (a *Account) depth(l *life) int {
	const cycle = 8
	depth := 0
	for obj := l.latest(); obj != nil && depth < cycle; depth++ {
		owners := obj.GetOwnerReferences()
		if len(owners) == 0 || a.byUID[owners[0].UID] == nil {
			break
		}
		obj = a.byUID[owners[0].UID].latest()
	}
	return depth
}

func (a *Account) changesOf(l *life) []change {
	var changes []change
	// known has the previous version in each API version, since those cannot be compared with each other.
	known := map[string]object{}
	// unseenAt is the index of a write that was not answered with its effect. It is taken to have made what is found next.
	unseenAt := -1
	for i, s := range l.sightings {
		c := change{at: s.at, actor: s.Actor, target: l.target}
		if s.Verb.Writes() {
			c.write = s.call
		}
		var before object
		var unseen *change
		if s.object != nil && unseenAt >= 0 && (s.Start.After(changes[unseenAt].write.End) || revision(s.object) > l.sightings[i-1].order) {
			unseen, unseenAt = &changes[unseenAt], -1
		}
		if s.object != nil {
			c.revision = revision(s.object)
			before = known[s.object.GetAPIVersion()]
			known[s.object.GetAPIVersion()] = s.object
			if before == nil && c.write != nil && l.baseline != nil && l.baseline.GetAPIVersion() == s.object.GetAPIVersion() {
				before = l.baseline
			}
		}
		switch {
		case c.write == nil && s.gone:
			c.action = vanishes
			c.actor = stranger
			changes = append(changes, c)
		case c.write == nil && before == nil:
			if i == 0 && l.baseline == nil {
				changes = append(changes, a.creationByOutsider(c, s.object)...)
			}
		case c.write == nil && before.GetResourceVersion() == s.object.GetResourceVersion():
		case c.write == nil:
			changes = append(changes, a.byOutsiders(c, s, l.sightings[i-1].at, differences(before, s.object), unseen)...)
		case s.Verb == traffic.Delete:
			c.action = deletes
			if !s.gone && s.object != nil && !l.target.Is("namespaces") {
				c.details = nonEmpty(describeDeletion(s.object))
			}
			if s.Name == "" {
				unseenAt = len(changes)
			}
			changes = append(changes, c)
		case s.Code == http.StatusCreated && s.Subresource == "":
			changes = append(changes, c.creating(s.object, s.sent))
		case before == nil:
			c.action = writesUnseen
			c.target.Subresource = s.Subresource
			c.details = describeSent(s.call)
			changes = append(changes, c)
			if s.object == nil {
				unseenAt = len(changes) - 1
			}
		default:
			changes = append(changes, a.byWriter(c, s, before, unseen)...)
		}
	}
	return changes
}

// isDuringTest takes a timestamp of the server's.
func (a *Account) isDuringTest(timestamp time.Time) bool {
	return !timestamp.Before(a.test.Start.Truncate(time.Second))
}

// estimate returns the time that a timestamp stands for, which is known to lie between two others.
func estimate(timestamp, after, before time.Time) time.Time {
	switch {
	case timestamp.After(before):
		return before
	case timestamp.After(after):
		return timestamp
	default:
		return after.Add(time.Nanosecond)
	}
}

// creationByOutsider is empty for an object that may be older than the test.
func (a *Account) creationByOutsider(c change, obj object) []change {
	after := a.test.Start
	for _, owner := range obj.GetOwnerReferences() {
		if a.born[owner.UID].After(after) {
			after = a.born[owner.UID]
		}
	}
	if missed := a.lastMissed[keyOf(c.target)]; missed.After(after) && missed.Before(c.at) {
		after = missed
	}
	created := obj.GetCreationTimestamp().Time
	if !a.isDuringTest(created) || created.Before(a.test.Start) && after.Equal(a.test.Start) {
		return nil
	}
	c.at = estimate(created, after, c.at)
	c.estimated = true
	c.actor = stranger
	managers := filter(managersOf(obj), func(m manager) bool { return m.subresource == "" })
	if len(managers) > 0 {
		if first := slices.MinFunc(managers, func(x, y manager) int { return x.at.Compare(y.at) }); !a.ours.Has(first.name) {
			c.actor = cmp.Or(first.name, stranger)
		}
	}
	// What it asked for cannot be told from the defaults, which these fields are the least likely to be.
	spec, _ := obj.Object["spec"].(map[string]any)
	asked := map[string]any{"spec": map[string]any{"replicas": spec["replicas"], "selector": spec["selector"]}}
	return []change{c.creating(obj, &unstructured.Unstructured{Object: asked})}
}

func (c change) creating(obj, sent object) change {
	c.action = creates
	if obj != nil {
		c.spec = obj.Object["spec"]
		c.details = describeSpec(obj, sent)
	}
	return c
}

func (c change) with(differences []difference) change {
	c.action = modifies
	if len(differences) == 0 {
		c.action = changesNothing
	}
	if c.details = describeDifferences(differences); c.details == nil && c.action == modifies {
		c.details = []string{"the status gets zero values"}
	}
	paths := make([]string, len(differences))
	for i, d := range differences {
		paths[i] = strings.Join(d.path, ".")
	}
	slices.Sort(paths)
	c.shape = strings.Join(slices.Compact(paths), " ")
	return c
}

// describeSpec gives the fields of a new object that its creator has set, since the server's defaults would drown
// them. Selectors come first, and then what is nearest the top, with numbers before words and a template's labels last.
func describeSpec(obj, sent object) []string {
	if sent == nil {
		return nil
	}
	fieldsOf := func(obj object) []difference {
		return appendDifferences(nil, []string{"spec"}, nil, obj.Object["spec"])
	}
	asked := sets.New[string]()
	for _, d := range fieldsOf(sent) {
		asked.Insert(strings.Join(d.path, "."))
	}
	fields := filter(fieldsOf(obj), func(d difference) bool {
		return asked.Has(strings.Join(d.path, ".")) && (d.after != obj.GetName() || !d.isAt("spec", "hostname")) && (!isEmptyValue(d.after) || d.isAt("spec", "replicas"))
	})
	rank := func(d difference) int {
		switch _, isNumber := d.after.(int64); {
		case d.isAt("spec", "selector"):
			return 0
		case slices.Contains(d.path, "metadata"):
			return math.MaxInt
		case isNumber:
			return 2*len(d.path) - 1
		default:
			return 2 * len(d.path)
		}
	}
	slices.SortStableFunc(fields, func(x, y difference) int { return rank(x) - rank(y) })
	return describeDifferences(fields)
}

// describeSent gives what a write asked for, where that is short enough to tell something.
func describeSent(c *call) []string {
	switch {
	case c.sent == nil, c.HoldsSecret():
		return nil
	case c.Verb == traffic.Patch:
		return describeDifferences(appendDifferences(nil, nil, nil, c.sent.Object))
	case c.Subresource == "status":
		return describeDifferences(differences(withoutStatus(c.sent), c.sent))
	default:
		return describeSpec(c.sent, c.sent)
	}
}
