// Package try works out how one try of a wait ends, supposing a given answer to one of its requests.
//
// It runs the polled function on what little is known: constants, nil, errors and empty lists. Where a
// condition is not known it takes both branches, and a loop runs at most once. There is a verdict only if
// every path through the request ends alike. Whatever it does not understand makes the outcome Unknown.
package try

import (
	"go/ast"
	"go/types"
	"maps"

	"github.com/waiter-gen/waiter-gen/analysis/internal/assertion"
	"github.com/waiter-gen/waiter-gen/analysis/internal/kube"
	"github.com/waiter-gen/waiter-gen/analysis/internal/poll"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

// Answer is what the server is supposed to say. Any later read in the same try is supposed to fail,
// except after NoItems.
type Answer int

// The answers that the checks ask about.
const (
	Success Answer = iota
	// Refusal is an error that has nothing to do with the object, such as a 403.
	Refusal
	Conflict
	NoItems
)

// Outcome is how a try ends.
type Outcome int

// A try that Fails is made again, unless every try must pass. One that Aborts ends the wait or the test.
const (
	Unknown Outcome = iota
	Passes
	Fails
	Aborts
)

// Limits on the work for one function.
const (
	maxPaths = 256
	maxDepth = 2
)

// Suppose returns how a try ends if a request gets an answer. The request is w.Request, a call of a client
// in the body, or a call there of a function that makes one.
func Suppose(x *syntax.Index, w *poll.Wait, request ast.Expr, answer Answer) Outcome {
	return (&supposition{Index: x, wait: w, request: request, answer: answer}).outcome(nil)
}

// SkippedLoops returns the bodies of the loops over a list's items, if a try passes on an empty list without
// asking for its length. The list is the answer to a request, or else a variable that the wait fills.
func SkippedLoops(x *syntax.Index, w *poll.Wait, request ast.Expr, list *types.Var) []*ast.BlockStmt {
	s := &supposition{Index: x, wait: w, request: request, answer: NoItems}
	if s.outcome(list) != Passes || s.counted {
		return nil
	}
	return s.skipped
}

type supposition struct {
	*syntax.Index
	wait    *poll.Wait
	request ast.Expr
	answer  Answer

	// What any path did with the items of the empty list.
	skipped []*ast.BlockStmt
	counted bool
}

// path is one way through a function.
type path struct {
	*supposition
	fn    *syntax.Func
	depth int
	vars  map[*types.Var]value
	// armed says that the next request is the supposed one, and answered that it has been made.
	armed, answered bool
	flow            flow
	results         []value
}

type flow int

const (
	running flow = iota
	breaking
	continuing
	returned
	failed  // an assertion on the try's own g or t
	aborted // any other assertion
	lost    // something that is not understood
)

func (p *path) fork() *path {
	other := *p
	other.vars = maps.Clone(p.vars)
	return &other
}

func (p *path) stop(how flow) {
	if p.flow == running {
		p.flow = how
	}
}

// doubt gives up on a path whose end could depend on something unknown. Up to the request, all is supposed to go well.
func (p *path) doubt() {
	if p.answered {
		p.stop(lost)
	}
}

func (s *supposition) outcome(emptyList *types.Var) Outcome {
	start := &path{supposition: s, fn: s.wait.Body, vars: map[*types.Var]value{}}
	if s.wait.Request != nil {
		start.armed = true
		start.results = start.send(s.wait.Request, s.TypeOf(s.wait.Polled).Underlying().(*types.Signature))
		return start.verdict()
	}
	if emptyList != nil {
		start.vars[emptyList], start.answered = value{kind: noItems}, true
	}
	outcomes := map[Outcome]bool{}
	for _, p := range start.enter() {
		if p.answered {
			outcomes[p.verdict()] = true
		}
	}
	for outcome := range outcomes {
		if len(outcomes) == 1 {
			return outcome
		}
	}
	return Unknown
}

func (p *path) verdict() Outcome {
	first := value{kind: null} // A function that only asserts has passed.
	switch p.flow {
	case failed:
		if p.fn.Type.Results != nil {
			return Fails
		}
		first = value{kind: someError} // Gomega puts the failure to the matcher, which may want one.
	case aborted:
		return Aborts
	case lost:
		return Unknown
	}
	if len(p.results) > 0 {
		first = p.results[0]
		for _, extra := range p.results[1:] {
			switch isZero := extra.isZero(); {
			case isZero.is(false) && p.wait.Library == poll.Apimachinery:
				return Aborts
			case isZero.is(false):
				return Fails
			case !isZero.is(true):
				return Unknown
			}
		}
	}
	switch passes := p.matches(p.wait.Want, first); {
	case passes.is(true):
		return Passes
	case passes.is(false):
		return Fails
	}
	return Unknown
}

// send returns the results of a request, and notes what it does to the caller's object.
func (p *path) send(r *kube.Request, sig *types.Signature) []value {
	var object, err value
	switch supposed := p.armed && !p.answered; {
	case supposed && p.answer == NoItems:
		object, err = value{kind: noItems}, value{kind: null}
	case supposed && p.answer == Success:
		err = value{kind: null}
	case supposed || p.answered && r.Reads() && p.answer != NoItems:
		err = value{kind: refusal}
	}
	p.answered = p.answered || p.armed
	if r.Fills && !err.isError() {
		p.forget(r.Object)
		if v := p.Base(r.Object); v != nil && object.kind == noItems && kube.IsObject(v.Type()) {
			p.vars[v] = object
		}
	}
	if sig.Results().Len() == 1 {
		return []value{err}
	}
	// A clientset returns an empty object with its error, and the dynamic client nil.
	if err.isError() && !syntax.IsType(sig.Results().At(0).Type(), kube.MetaV1+"/unstructured") {
		object = value{kind: blank}
	}
	return []value{object, err}
}

// assert applies an assertion to a path, and returns whether it holds.
func (p *path) assert(a *assertion.Assertion) value {
	if a.Polls() || a.Want == nil || len(a.Args) == 0 {
		p.doubt()
		return value{}
	}
	values := p.evalAll(a.Args[0])
	p.counted = p.counted || values[0].listed
	var holds value
	switch {
	case a.Link(p.Index, "Error") != nil:
		holds = p.matches(a.Want, values[len(values)-1])
	case len(values) == 1:
		holds = p.matches(a.Want, values[0])
	}
	switch {
	case holds.is(false) && a.On != nil && p.fn.HasParam(p.Var(a.On)) && p.Var(a.On) == assertion.Own(p.Index, p.fn):
		p.stop(failed)
	case holds.is(false):
		p.stop(aborted)
	case !holds.is(true):
		p.doubt()
	}
	return holds
}
