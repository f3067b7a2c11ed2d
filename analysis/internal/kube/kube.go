// Package kube recognises requests to the API server, and the objects in them.
package kube

import (
	"go/ast"
	"go/types"

	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

// The import paths that identify a client, whoever implements it.
const (
	Client = "sigs.k8s.io/controller-runtime/pkg/client"
	MetaV1 = "k8s.io/apimachinery/pkg/apis/meta/v1"
	Errors = "k8s.io/apimachinery/pkg/api/errors"
	komega = "sigs.k8s.io/controller-runtime/pkg/envtest/komega"
)

// Verb is what a request does.
type Verb string

// The verbs that the checks tell apart. An update of the status is an Update.
const (
	Get    Verb = "Get"
	List   Verb = "List"
	Create Verb = "Create"
	Update Verb = "Update"
	Patch  Verb = "Patch"
	Delete Verb = "Delete"
)

// Request is a call of a controller-runtime client, a clientset or the dynamic client.
type Request struct {
	Verb Verb
	// At is the call, or the method that Gomega is to call.
	At ast.Expr
	// Object is the object or list that is passed. A clientset's Get, List and Delete have none.
	Object ast.Expr
	// Fills says that the answer overwrites Object, as with controller-runtime. A clientset returns it.
	Fills   bool
	Options []ast.Expr
}

// Reads reports whether the request is a Get or a List.
func (r *Request) Reads() bool { return r.Verb == Get || r.Verb == List }

// RequestOf returns the request that a call makes, or nil.
func RequestOf(x *syntax.Index, call *ast.CallExpr) *Request {
	return request(x.Callee(call), call, call.Args)
}

// RequestsIn returns the requests that are written in a piece of code.
func RequestsIn(x *syntax.Index, code ast.Node) []*Request {
	var requests []*Request
	for _, call := range syntax.All[*ast.CallExpr](code) {
		if r := RequestOf(x, call); r != nil {
			requests = append(requests, r)
		}
	}
	return requests
}

// PolledRequest returns the request that is polled in Eventually(c.Get).WithArguments(args...)
// or in Eventually(komega.Get(w)), or nil.
func PolledRequest(x *syntax.Index, polled ast.Expr, args []ast.Expr) *Request {
	if call, ok := ast.Unparen(polled).(*ast.CallExpr); ok && syntax.Is(x.Callee(call), komega, "Get") {
		return &Request{Verb: Get, At: polled, Object: call.Args[0], Fills: true}
	}
	if len(args) > 0 && !syntax.IsContext(x.TypeOf(args[0])) {
		args = append([]ast.Expr{nil}, args...) // Gomega passes the context.
	}
	return request(x.Named(polled), polled, args)
}

// request knows a client's method by its name and the type of its options, which fakes and wrappers share.
func request(fn *types.Func, at ast.Expr, args []ast.Expr) *Request {
	if !syntax.IsMethod(fn) || !syntax.ReturnsError(fn.Signature()) {
		return nil
	}
	verb := Verb(fn.Name())
	switch verb {
	case "UpdateStatus":
		verb = Update
	case Get, List, Create, Update, Patch, Delete:
	default:
		return nil
	}
	params := fn.Signature().Params()
	for i := 1; i < params.Len() && i <= len(args); i++ {
		r := &Request{Verb: verb, At: at, Options: args[i:]}
		t := params.At(i).Type()
		if options, ok := t.(*types.Slice); ok && isClientOption(options.Elem(), verb) {
			r.Object, r.Fills = args[min(1, i-1)], true
			if verb == Get {
				r.Object = args[i-1]
			}
			return r
		}
		if syntax.IsType(t, MetaV1, string(verb)+"Options") {
			if verb == Create || verb == Update {
				r.Object = args[i-1]
			}
			return r
		}
	}
	return nil
}

func isClientOption(t types.Type, verb Verb) bool {
	// Creating a subresource, such as an eviction, leaves no object behind, so it is not a Create here.
	return syntax.IsType(t, Client, string(verb)+"Option") ||
		(verb == Update || verb == Patch) && syntax.IsType(t, Client, "SubResource"+string(verb)+"Option")
}

// IsObject reports whether a type is an API object or a list of them, or a pointer to one.
func IsObject(t types.Type) bool {
	return syntax.HasMethods(t, "GetResourceVersion", "DeepCopyObject")
}
