package account

import (
	"slices"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
)

// poll is the reads of one target in the test's last wait.
type poll struct {
	target traffic.Target
	reads  []*call
	// watch is set if the test watched the target. Its events are not kept, so surveyed is how it ended.
	watch, surveyed *call
	// earlier says that the test went on to read something else.
	earlier bool
	// watchedSince is when the first of its watches began.
	watchedSince time.Time
}

func (c *call) isWatch() bool { return c.Verb == traffic.Watch && (c.Succeeded() || c.End.IsZero()) }

// lastPolls works out what the test was waiting for: what it read since its last write or wait, and that wait.
func lastPolls(calls []*call) []*poll {
	const maxSingleReads = 20
	requests := filter(calls, func(c *call) bool {
		return c.isTests() && (c.stored() || c.isWatch() || !c.Verb.Writes() && !c.End.IsZero())
	})
	steps := stepsOf(requests)
	end := len(requests)
	start := startOfWait(steps)
	for start == end && end > 0 && !requests[end-1].stored() && len(requests)-end < maxSingleReads {
		end--
		start = startOfWait(steps[:end])
	}
	single, wait := pollsOf(requests[end:]), pollsOf(requests[start:end])
	slices.Reverse(single)
	for _, p := range wait {
		p.earlier = len(single) > 0
	}
	if polls := slices.Concat(single, wait); len(polls) > 0 {
		return polls
	}
	// A careful test starts to watch before it writes.
	return pollsOf(filter(requests, func(c *call) bool { return c.isWatch() && (c.End.IsZero() || c.End.After(last(requests).Start)) }))
}

func pollsOf(requests []*call) []*poll {
	var polls []*poll
	for _, group := range groupBy(filter(requests, func(c *call) bool { return !c.stored() }), func(c *call) traffic.Target { return c.Target }) {
		p := &poll{target: group[0].Target}
		for _, c := range group {
			if c.isWatch() {
				if p.watch == nil { // A watch is renewed every so often.
					p.watchedSince = c.Start
				}
				p.watch = c
			} else {
				p.reads = append(p.reads, c)
			}
		}
		polls = append(polls, p)
	}
	return polls
}

// step numbers a request: a read of one target above zero, a write of one below, and a further page as zero.
type step int

func stepsOf(requests []*call) []step {
	numbers := map[traffic.Target]step{}
	steps := make([]step, len(requests))
	for i, c := range requests {
		if numbers[c.Target] == 0 {
			numbers[c.Target] = step(len(numbers) + 1)
		}
		if c.stored() {
			steps[i] = -numbers[c.Target]
		} else if !c.NextPage {
			steps[i] = numbers[c.Target]
		}
	}
	return steps
}

// startOfWait finds the wait with which steps end, or returns their length. A wait takes the same steps round after
// round, in any order. Each step that is new, going back, adds a candidate, and the one with the most rounds wins.
func startOfWait(steps []step) int {
	const convincing = 3
	start, mostRounds := len(steps), 1
	taken := map[step]int{}
	var takenOnce int
	var reads, writes bool
	consider := func(from int) {
		if takenOnce > 0 || !reads {
			return
		}
		if n := countRounds(steps[from:], len(taken)); n > mostRounds && (!writes || n >= convincing) {
			start, mostRounds = from, n
		}
	}
	for i, s := range slices.Backward(steps) {
		if s == 0 {
			continue
		}
		switch taken[s] {
		case 0:
			// Writes between waits are the test's stages, and no loop.
			if consider(i + 1); s < 0 && mostRounds >= convincing {
				return start
			}
			reads, writes = reads || s > 0, writes || s < 0
			takenOnce++
		case 1:
			takenOnce--
		}
		taken[s]++
	}
	consider(0)
	return start
}

func countRounds(steps []step, distinct int) (rounds int) {
	round := map[step]bool{}
	for _, s := range steps {
		if s != 0 {
			round[s] = true
		}
		if len(round) == distinct {
			rounds++
			clear(round)
		}
	}
	return rounds
}

// mayHaveFailed keeps an earlier wait only if it looks as if it timed out. One that passes is short, or ends with a change.
func (a *Account) mayHaveFailed(p *poll) bool {
	if !p.earlier {
		return true
	}
	answers := p.answers()
	return len(answers) > 1 && last(answers).End.Sub(answers[0].Start) >= time.Second && a.describeStep(answers[len(answers)-2], last(answers)) == ""
}
