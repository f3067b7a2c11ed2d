package waiter

import (
	"cmp"
	"slices"
	"time"

	utilwait "k8s.io/apimachinery/pkg/util/wait"

	"github.com/waiter-gen/waiter-gen/runtime/internal/stream"
)

// flappingPause is the least time between attempts while a row flaps. Jitter may double it.
const flappingPause = 200 * time.Millisecond

// confirmation proves, for one Wait, that all rows were Current at one moment.
//
// Each Collect call has its own watch, and watches lag by different amounts. So rows that all look
// Current may never have been so together: one may already have broken, with its event still on the
// way. A confirmation goes through these states:
//
//	waiting     Some row is not Current. Its stream catches up once, since a write from before the
//	            Wait may already have mended it.
//	attempting  All rows looked Current at some time T, and every stream has been asked to catch
//	            up. A stream that does so with its rows Current throughout has shown that they were
//	            Current at T. When all have, the proof is complete, and covers earlier writes too.
//	            A setback, which is a row that is not Current or a gap, ends the attempt.
//	paused      The same stream has ended two attempts. A pause spares the server a read for each flap.
//
// A single Collect call need only catch up once, since one watch shows only states that existed.
//
// It promises that a success names a moment which existed on the server. It cannot promise that the
// moment still lasts, nor know more than its clients do: a cache catches up only with itself.
//
// Its methods need the collector's lock.
type confirmation struct {
	collector *Collector
	// participants has one entry for each row set, in the same order.
	participants []*participant
	attempting   bool
	// flapping is the last row set to have ended more than one attempt, until it confirms.
	// pause is set for a while after each such time.
	flapping *rowSet
	pause    *time.Timer
}

// participant is one row set's part in a confirmation.
type participant struct {
	*rowSet
	// first is the first ticket that this Wait took, and ticket is this attempt's. Either may be zero.
	first, ticket uint64
	ticketsTaken  int
	// setbacksBefore is the row set's count as the attempt began.
	setbacksBefore int
	confirmed      bool
	// failuresBefore is the number of failures that the row set had seen when the Wait began.
	failuresBefore int
	// flapped says that a setback of its own has ended an attempt.
	flapped bool
}

func newConfirmation(collector *Collector) *confirmation {
	c := &confirmation{collector: collector}
	c.addNewRowSets()
	for _, p := range c.participants {
		p.failuresBefore = p.failuresSeen
	}
	if len(c.participants) == 1 {
		c.participants[0].ask(stream.State) // At once, so that the stream's first list can answer it.
	}
	return c
}

// advance moves the proof on, and reports whether it is complete and the rows are still Current.
func (c *confirmation) advance() bool {
	current := c.collector.aggregate() == Current
	if len(c.participants) == 1 {
		return current && !c.participants[0].outdated() // One watch shows only states that existed.
	}
	for _, p := range c.participants {
		if p.first == 0 && p.listed && p.unmet > 0 {
			p.ask(stream.State)
		}
	}
	c.checkAttempt()
	c.attempt()
	if !c.attempting {
		return false
	}
	// Ask the streams that have flapped first. Behind a rate limiter their reads would otherwise queue
	// for so long that they flap again.
	flappedFirst := slices.ContainsFunc(c.participants, func(p *participant) bool { return p.flapped && !p.confirmed })
	for _, p := range c.participants {
		if p.ticket == 0 && (p.flapped || !flappedFirst) {
			p.ask(p.proofDepth())
		}
	}
	return current && !slices.ContainsFunc(c.participants, func(p *participant) bool { return !p.confirmed })
}

// addNewRowSets adds new Collect calls. An attempt under way says nothing about them, so it ends.
func (c *confirmation) addNewRowSets() {
	for _, s := range c.collector.rowSets[len(c.participants):] {
		c.participants = append(c.participants, &participant{rowSet: s})
		c.attempting = false
	}
}

// attempt starts an attempt if all rows look Current. It waits for reads that are still under way:
// after an outage, each would report a gap and so end the attempt.
func (c *confirmation) attempt() {
	if c.attempting || c.pause != nil || c.collector.aggregate() != Current ||
		slices.ContainsFunc(c.participants, func(p *participant) bool { return p.caughtUp < p.ticket }) {
		return
	}
	c.attempting = true
	for _, p := range c.participants {
		p.ticket = 0
		p.setbacksBefore = p.setbacks
		p.confirmed = false
	}
}

// checkAttempt takes the answers to an attempt, and gives it up after a setback.
func (c *confirmation) checkAttempt() {
	if !c.attempting {
		return
	}
	for _, p := range c.participants {
		switch {
		case p.confirmed:
		case p.setbacks == p.setbacksBefore:
			p.confirmed = p.ticket != 0 && p.caughtUp >= p.ticket
			if p.confirmed && c.flapping == p.rowSet {
				c.flapping = nil
			}
		case p.flapped:
			c.attempting = false
			c.flapping = p.rowSet
			c.startPause()
		default:
			c.attempting = false
			p.flapped = true
		}
	}
}

func (c *confirmation) startPause() {
	if c.pause != nil {
		return
	}
	c.pause = time.AfterFunc(utilwait.Jitter(flappingPause, 1), func() {
		c.collector.state.Locked(func() {
			c.pause = nil
			c.collector.state.Broadcast()
		})
	})
}

// end spares the server the lists that nobody waits for any more.
func (c *confirmation) end() {
	if c.pause != nil {
		c.pause.Stop()
	}
	for _, p := range c.participants {
		p.stream.Withdraw(p.ticketsTaken)
	}
}

// proofDepth is how far an attempt must catch up. An object that is Current in a read cannot have dipped
// unseen before it. But a selector, or a name in any namespace, can have matched one that was gone again by then.
func (p *participant) proofDepth() stream.Depth {
	for _, r := range p.rows {
		if r.Object != nil && !p.call.config.Filter.IsClosed(r.Object) {
			return stream.History
		}
	}
	return stream.State
}

func (p *participant) ask(depth stream.Depth) {
	p.ticket = p.stream.CatchUp(depth)
	p.first = cmp.Or(p.first, p.ticket)
	p.ticketsTaken++
}

// sawFailure reports whether a row has turned Failed during the Wait, or was so in a read made for it.
func (p *participant) sawFailure() bool {
	return p.failuresSeen > p.failuresBefore || p.first != 0 && p.failedAt >= p.first
}

// outdated reports whether the rows may still lack writes that were made before the Wait.
func (p *participant) outdated() bool { return p.first == 0 || p.caughtUp < p.first }
