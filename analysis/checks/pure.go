package checks

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/analysis/internal/assertion"
	"github.com/waiter-gen/waiter-gen/analysis/internal/kube"
	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

const (
	apiMeta        = "k8s.io/apimachinery/pkg/api/meta"
	controllerUtil = "sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// isPure reports whether a call is known to work only on its arguments: it reads nothing from outside, and
// changes nothing but a log. The arguments themselves are not examined.
func isPure(p *pass, call *ast.CallExpr) bool {
	fn := p.Callee(call)
	switch {
	case p.IsConversion(call), assertion.Logs(p.Index, call):
		return true
	case fn == nil:
		return slices.Contains([]string{"len", "min", "max", "new", "make", "append"}, p.Builtin(call))
	case syntax.Under(fn, assertion.Gomega, assertion.Assert, assertion.Require):
		return isPureAssertion(p, call, fn)
	case syntax.IsMethod(fn) && kube.IsObject(p.TypeOf(syntax.Receiver(call))):
		return isAccessor(fn)
	}
	return syntax.Is(fn, "strings") && !syntax.IsMethod(fn) || syntax.Is(fn, "slices", "Contains", "Equal") ||
		syntax.Is(fn, "fmt", "Errorf", "Sprintf") || syntax.Is(fn, "errors", "New", "Is") || syntax.Is(fn, "reflect", "DeepEqual") ||
		syntax.Is(fn, "context", "Background", "TODO") || syntax.Is(fn, "k8s.io/utils/ptr") || syntax.Is(fn, kube.Errors) ||
		syntax.Is(fn, kube.Client, "ObjectKeyFromObject", "IgnoreNotFound") || syntax.Is(fn, controllerUtil, "ContainsFinalizer") ||
		syntax.Is(fn, apiMeta, "FindStatusCondition", "IsStatusConditionTrue", "IsStatusConditionFalse", "IsStatusConditionPresentAndEqual")
}

// isAccessor reports whether a method of an API object only returns a part of it, or a copy.
func isAccessor(fn *types.Func) bool {
	return fn.Name() == "DeepCopy" || syntax.Under(fn, "k8s.io/apimachinery") && strings.HasPrefix(fn.Name(), "Get")
}

// isPureAssertion is isPure for a link of an assertion, or a matcher. Some matchers read files or channels, or call code.
func isPureAssertion(p *pass, call *ast.CallExpr, fn *types.Func) bool {
	for _, part := range []string{"File", "Dir", "HTTP", "Receive", "BeClosed", "BeSent", "Transform", "Panic", "Eventually", "Consistently"} {
		if strings.Contains(fn.Name(), part) {
			return false
		}
	}
	if fn.Name() == "HaveField" {
		field := p.Types[call.Args[0]].Value
		return field != nil && !strings.Contains(constant.StringVal(field), "()")
	}
	return !syntax.Under(fn, assertion.Gomega+"/gbytes", assertion.Gomega+"/gexec", assertion.Gomega+"/gcustom", assertion.Gomega+"/gleak") &&
		!slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return syntax.IsFunc(p.TypeOf(arg)) })
}

// isPureMatcher reports whether a matcher looks at nothing but the value that it is given.
func isPureMatcher(p *pass, matcher ast.Expr) bool {
	return !syntax.Any(p.Resolve(matcher), func(e ast.Expr) bool {
		if !p.Types[e].IsValue() || !syntax.HasMethods(p.TypeOf(e), "Match", "FailureMessage") {
			return false
		}
		call, ok := e.(*ast.CallExpr)
		return !ok || !syntax.Under(p.Callee(call), assertion.Gomega) || !isPure(p, call)
	})
}
