// Package ours recognises waiter-gen's runtime and the code that it generates. Generated code can be in any
// package, so it is known by the runtime's types in it.
package ours

import (
	"go/types"

	"github.com/waiter-gen/waiter-gen/analysis/internal/syntax"
)

// Runtime is the import path of the runtime.
const Runtime = "github.com/waiter-gen/waiter-gen/runtime/waiter"

// IsAwait reports whether a type is the generated Await, or the runtime's Awaiter that it holds.
func IsAwait(t types.Type) bool { return isOrHolds(t, "Awaiter") }

// IsHandle reports whether a type is the handle of an object or a list, generated or the runtime's.
func IsHandle(t types.Type) bool { return isOrHolds(t, "ObjectHandle", "ListHandle") }

func isOrHolds(t types.Type, names ...string) bool {
	if t == nil {
		return false
	}
	if syntax.IsType(t, Runtime, names...) {
		return true
	}
	if fields, ok := syntax.Deref(t).Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if syntax.IsType(field.Type(), Runtime, names...) {
				return true
			}
		}
	}
	return false
}

// IsAwaitMethod reports whether fn is a method of Await or of a handle.
func IsAwaitMethod(fn *types.Func) bool {
	return syntax.IsMethod(fn) && (IsAwait(fn.Signature().Recv().Type()) || IsHandle(fn.Signature().Recv().Type()))
}

// IsHelper reports whether fn is part of the runtime, of Await, or a typed helper such as WaitForPodReady.
func IsHelper(fn *types.Func) bool {
	return syntax.Is(fn, Runtime) || IsAwaitMethod(fn) || takes(fn, "Client") && takes(fn, "Options")
}

// IsWait reports whether fn is a helper whose error is the verdict.
func IsWait(fn *types.Func) bool {
	if !IsHelper(fn) || !syntax.ReturnsError(fn.Signature()) {
		return false
	}
	if receiver := fn.Signature().Recv(); receiver != nil && (types.IsInterface(receiver.Type()) || fn.Name() == "Stop") {
		return false
	}
	params := fn.Signature().Params()
	return params.Len() > 0 && syntax.IsContext(params.At(0).Type()) || takes(fn, "Collector")
}

func takes(fn *types.Func, name string) bool {
	if fn == nil {
		return false
	}
	for param := range fn.Signature().Params().Variables() {
		if syntax.IsType(param.Type(), Runtime, name) {
			return true
		}
	}
	return false
}

// MakesCondition reports whether fn returns a waiter.Condition, as That and Assert do.
func MakesCondition(fn *types.Func) bool {
	if fn == nil || fn.Signature().Results().Len() != 1 {
		return false
	}
	alias, ok := fn.Signature().Results().At(0).Type().(*types.Alias)
	return ok && alias.Obj().Name() == "Condition" && alias.Obj().Pkg().Path() == Runtime
}
