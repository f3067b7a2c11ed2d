// Package poll finds the waits of a package, whichever library they use.
package poll

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/waiter-gen/waiter-gen/analysis/internal/assertion"
	"github.com/waiter-gen/waiter-gen/analysis/internal/kube"
	"github.com/waiter-gen/waiter-gen/analysis/internal/ours"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

// The import paths of Kubernetes' own loops.
const (
	WaitPackage  = "k8s.io/apimachinery/pkg/util/wait"
	retryPackage = "k8s.io/client-go/util/retry"
)

// Library says how the result of a try is read.
type Library int

// The libraries that poll.
const (
	Gomega Library = iota
	Testify
	// Apimachinery is wait.Poll and its kin: an error ends the wait.
	Apimachinery
	// Retry is client-go's RetryOnConflict and OnError.
	Retry
	// Waiter is a body of waiter-gen's: that of Should, of That, and the like.
	Waiter
)

// Wait is a call that tries something again and again.
type Wait struct {
	Library Library
	// Call names the wait, as Eventually(…) does. Last ends its chain.
	Call, Last *ast.CallExpr
	// Polled is the function or value that is tried, and Body its source, if the package has that.
	Polled ast.Expr
	Body   *syntax.Func
	// Request is set if a client's method is polled directly.
	Request *kube.Request
	// Want is what the first result must be for a try to pass.
	Want *assertion.Matcher
	// Throughout says that every try must pass, as in Consistently. Otherwise one is enough.
	Throughout bool
}

// Package is the result of Analyzer.
type Package struct {
	*syntax.Index
	Waits []*Wait
}

// Polling returns the wait that polls the function with this body, or nil.
func (p *Package) Polling(body *ast.BlockStmt) *Wait {
	for _, w := range p.Waits {
		if w.Body != nil && w.Body.Body == body {
			return w
		}
	}
	return nil
}

// Analyzer finds the waits once for all the checks.
var Analyzer = &analysis.Analyzer{
	Name:       "waits",
	Doc:        "find the calls that poll",
	Requires:   []*analysis.Analyzer{inspect.Analyzer},
	ResultType: reflect.TypeFor[*Package](),
	Run: func(pass *analysis.Pass) (any, error) {
		p := &Package{Index: syntax.NewIndex(pass.Pkg, pass.TypesInfo, pass.ResultOf[inspect.Analyzer].(*inspector.Inspector))}
		for cur := range p.Root.Preorder((*ast.CallExpr)(nil)) {
			if w := waitOf(p.Index, cur.Node().(*ast.CallExpr)); w != nil {
				w.Body = p.FuncOf(w.Polled)
				p.Waits = append(p.Waits, w)
			}
		}
		return p, nil
	},
}

func waitOf(x *syntax.Index, call *ast.CallExpr) *Wait {
	if a := assertion.StartingAt(x, call); a != nil {
		return assertedWait(x, a)
	}
	fn := x.Callee(call)
	if fn == nil {
		return nil
	}
	w := &Wait{Call: call, Last: call, Want: &assertion.Matcher{Name: "Succeed"}}
	isBody := func(sig *types.Signature) bool { return sig.Results().Len() > 0 }
	switch {
	case syntax.Is(fn, WaitPackage) && (strings.HasPrefix(fn.Name(), "Poll") || strings.HasPrefix(fn.Name(), "ExponentialBackoff")):
		w.Library, w.Want.Name = Apimachinery, "BeTrue"
	case syntax.Is(fn, retryPackage, "RetryOnConflict", "OnError"):
		w.Library = Retry
	case ours.IsAwaitMethod(fn) || ours.MakesCondition(fn):
		w.Library, w.Throughout, isBody = Waiter, takesPeriod(fn), asserts
	default:
		return nil
	}
	for _, arg := range slices.Backward(call.Args) {
		if sig, ok := x.TypeOf(arg).Underlying().(*types.Signature); ok && isBody(sig) {
			w.Polled = arg
			return w
		}
	}
	return nil
}

func asserts(sig *types.Signature) bool {
	return sig.Params().Len() > 0 && (assertion.IsGomega(sig.Params().At(0).Type()) || assertion.IsCollector(sig.Params().At(0).Type()))
}

func takesPeriod(fn *types.Func) bool {
	return slices.ContainsFunc(slices.Collect(fn.Signature().Params().Variables()), func(param *types.Var) bool {
		return syntax.IsType(param.Type(), "time", "Duration")
	})
}

func assertedWait(x *syntax.Index, a *assertion.Assertion) *Wait {
	if !a.Polls() || a.Want == nil || len(a.Args) == 0 {
		return nil
	}
	w := &Wait{Call: a.First, Last: a.Last, Polled: a.Args[0], Want: a.Want, Throughout: a.Name == "Consistently" || a.Name == "Never"}
	if a.Testify {
		w.Library = Testify
		return w
	}
	// A context in front of a timeout is itself the polled value.
	if len(a.Args) > 1 && syntax.IsContext(x.TypeOf(a.Args[0])) {
		if _, isTimeout := x.TypeOf(a.Args[1]).Underlying().(*types.Basic); !isTimeout {
			w.Polled = a.Args[1]
		}
	}
	var args []ast.Expr
	if with := a.Link(x, "WithArguments"); with != nil {
		args = with.Args
	}
	w.Request = kube.PolledRequest(x, w.Polled, args)
	return w
}

// Reads returns the Gets and Lists in the polled function, and its calls of the package's own getters.
// For a getter, At is the call and the rest describes the first read in it.
func (w *Wait) Reads(x *syntax.Index) []*kube.Request {
	reads := slices.DeleteFunc(w.Requests(x), func(r *kube.Request) bool { return !r.Reads() })
	if w.Body == nil || w.Request != nil {
		return reads
	}
	for _, call := range syntax.All[*ast.CallExpr](w.Body.Body) {
		if getter := x.FuncOf(call.Fun); getter != nil && kube.RequestOf(x, call) == nil {
			if made := kube.RequestsIn(x, getter.Body); len(made) > 0 && made[0].Reads() {
				reads = append(reads, &kube.Request{Verb: made[0].Verb, At: call})
			}
		}
	}
	return reads
}

// Requests returns the requests that are written in the polled function itself.
func (w *Wait) Requests(x *syntax.Index) []*kube.Request {
	if w.Request != nil {
		return []*kube.Request{w.Request}
	}
	if w.Body == nil {
		return nil
	}
	return kube.RequestsIn(x, w.Body.Body)
}
