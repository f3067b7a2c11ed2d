// Package reference says, from a log of writes, which answers a wait may give. It shares no code with the
// runtime, and knows nothing of watches: only of what was true, and when.
package reference

import (
	"maps"
	"slices"
	"time"
)

// Truth is the answer of a condition. Unknown is "cannot tell".
type Truth int

// The answers.
const (
	No Truth = iota
	Yes
	Unknown
)

// Object is one version of an object.
type Object struct {
	// Incarnation counts the objects that have had this name.
	Incarnation int
	// Observed is zero until a status has been written.
	Generation, Observed int
	// Up is what the status says.
	Up bool
	// Note is what an annotation says. It is Unknown if that cannot be parsed.
	Note     Truth
	HasEvent bool
	// statusWritten is the index of the last write that changed the status.
	statusWritten int
}

// World is the objects, by name.
type World map[string]Object

// State is the world after one write, which the server made at some time between Sent and Done.
type State struct {
	World
	Sent, Done time.Time
}

// Log is the states in order. The first is an empty world.
type Log []State

// Write returns the log with one more state. A nil object is a deletion.
func (l Log) Write(name string, obj *Object, sent, done time.Time) Log {
	world := World{}
	maps.Copy(world, l[len(l)-1].World)
	if delete(world, name); obj != nil {
		before, after := l[len(l)-1].World[name], *obj
		if after.statusWritten = before.statusWritten; after.Up != before.Up || after.Observed != before.Observed {
			after.statusWritten = len(l)
		}
		world[name] = after
	}
	return append(l, State{world, sent, done})
}

// Subject is what a condition looks at.
type Subject int

// The subjects.
const (
	Status Subject = iota
	Annotation
	Existence
	Event
)

// Quantifier says of which objects a condition is to hold.
type Quantifier int

// The quantifiers. Each is of the named objects; the others are of those among them that exist.
const (
	Each Quantifier = iota
	All
	None
	AtLeastOne
)

// Claim is what a call says by passing.
type Claim struct {
	Quantifier Quantifier
	Names      []string
	Subject    Subject
	// Incarnation, if set, narrows Existence to one object.
	Incarnation int
	// Period is for how long it has held, if not just for a moment.
	Period time.Duration
	// OfHistory says that it is only about the versions that there were, as Never is, and so awaits no controller.
	OfHistory bool
	// From and To are when the call began and ended.
	From, To time.Time
}

// Allowance is what a client cannot know. docs/clients.md has a line for each.
type Allowance struct {
	// CacheLag lets each object be of any age: a client that is only a cache has nothing to compare it with, and
	// an informer that lists again replaces its objects one by one.
	CacheLag bool
	// Sampling is for a client without a watch. It lets a break be missed if it was over within this time.
	Sampling time.Duration
}

// truth judges one object. A stale status decides nothing, unless it was written after state number since.
func (c Claim) truth(obj Object, since int) Truth {
	var holds bool
	switch c.Subject {
	case Annotation:
		return obj.Note
	case Existence:
		holds = c.Incarnation == 0 || c.Incarnation == obj.Incarnation
	case Event:
		holds = obj.HasEvent
	case Status:
		if obj.Observed != 0 && obj.Observed < obj.Generation && obj.statusWritten <= since {
			return Unknown
		}
		holds = obj.Up
	}
	if holds {
		return Yes
	}
	return No
}

// judge is Unknown if the answer depends on an object of which that is the truth.
func (c Claim) judge(world World, since int) Truth {
	count := map[Truth]int{}
	present := 0
	for _, name := range c.Names {
		if obj, exists := world[name]; exists {
			present++
			truth := c.truth(obj, since)
			// A status that nobody has written shows nothing wrong, so it breaks no period.
			if c.Period > 0 && c.Subject == Status && obj.Observed == 0 && c.Quantifier != None {
				truth = Yes
			}
			count[truth]++
		}
	}
	switch {
	case c.Quantifier == AtLeastOne && count[Yes] > 0:
		return Yes
	case c.Quantifier == AtLeastOne && count[Unknown] == 0,
		c.Quantifier == None && count[Yes] > 0,
		c.Quantifier == Each && (count[No] > 0 || present < len(c.Names)),
		c.Quantifier == All && (count[No] > 0 || present == 0):
		return No
	case count[Unknown] > 0:
		return Unknown
	default:
		return Yes
	}
}

// MayPass reports whether the log bears out the claim.
func (l Log) MayPass(c Claim, allowed Allowance) bool {
	if allowed.CacheLag && len(c.Names) > 1 {
		return c.Quantifier != Each || !slices.ContainsFunc(c.Names, func(name string) bool {
			one := c
			one.Names = []string{name}
			return !l.MayPass(one, allowed)
		})
	}
	if allowed.CacheLag {
		c.From = time.Time{}
	}
	trustedSince := len(l)
	if c.OfHistory {
		trustedSince = -1
	}
	for first := range l {
		if l.overlap(c, first, first) < 0 || c.judge(l[first].World, len(l)) != Yes && !c.OfHistory {
			continue
		}
		// A period begins and ends on a yes. Between them a doubt may come, but no break.
		for last := first; last < len(l) && !l.isBroken(c, allowed, first, last); last++ {
			isLongEnough := l.overlap(c, first, last) >= c.Period || allowed.CacheLag
			if isLongEnough && l.overlap(c, last, last) >= 0 && c.judge(l[last].World, trustedSince) == Yes {
				return true
			}
		}
	}
	return false
}

// overlap is the longest that a run of states can have lasted within the call. It is negative if they lay outside it.
func (l Log) overlap(c Claim, first, last int) time.Duration {
	from, to := slices.MaxFunc([]time.Time{c.From, l[first].Sent}, time.Time.Compare), c.To
	if last+1 < len(l) && l[last+1].Done.Before(to) {
		to = l[last+1].Done
	}
	return to.Sub(from)
}

// isBroken reports whether state number i must end a period that began in state number first.
func (l Log) isBroken(c Claim, allowed Allowance, first, i int) bool {
	truth := c.judge(l[i].World, first)
	isBreak := truth == No || truth == Unknown && c.Subject == Annotation
	return isBreak && (allowed.Sampling == 0 || i+1 == len(l) || l[i+1].Sent.Sub(l[i].Done) > allowed.Sampling)
}

// MayFail reports whether a period can have been broken, so that a call may say so for certain.
func (l Log) MayFail(c Claim, allowed Allowance) bool {
	if allowed.CacheLag {
		return true
	}
	for i, state := range l {
		isEmpty := slices.ContainsFunc(c.Names, func(name string) bool { obj, ok := state.World[name]; return ok && obj.Observed == 0 })
		if l.overlap(c, i, i) >= 0 && (c.judge(state.World, -1) != Yes || isEmpty) {
			return true
		}
	}
	return false
}

// MustPass reports whether a call that begins after the last write has to pass.
func (l Log) MustPass(c Claim) bool { return c.judge(l[len(l)-1].World, len(l)) == Yes }
