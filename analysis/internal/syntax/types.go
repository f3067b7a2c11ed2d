package syntax

import (
	"go/types"
	"slices"
	"strings"
)

// Is reports whether fn belongs to the package with this path and, if any are given, has one of the names.
func Is(fn *types.Func, path string, names ...string) bool {
	return fn != nil && isObject(fn, path, names)
}

// Under reports whether fn belongs to one of the packages, or to a package below it.
func Under(fn *types.Func, paths ...string) bool {
	return fn != nil && fn.Pkg() != nil && slices.ContainsFunc(paths, func(path string) bool {
		return strings.HasPrefix(fn.Pkg().Path()+"/", path+"/")
	})
}

// IsType is Is for a named type, or a pointer to one.
func IsType(t types.Type, path string, names ...string) bool {
	named, ok := Deref(t).(*types.Named)
	return ok && isObject(named.Obj(), path, names)
}

func isObject(obj types.Object, path string, names []string) bool {
	return obj.Pkg() != nil && obj.Pkg().Path() == path && (len(names) == 0 || slices.Contains(names, obj.Name()))
}

// Deref returns what a pointer type points to, and any other type as it is. It sees through aliases.
func Deref(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return types.Unalias(t)
}

// IsPointer reports whether a type is a pointer.
func IsPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// IsFunc reports whether a type is that of a function.
func IsFunc(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// IsMethod reports whether fn has a receiver.
func IsMethod(fn *types.Func) bool { return fn != nil && fn.Signature().Recv() != nil }

// IsError reports whether a type is error itself.
func IsError(t types.Type) bool {
	return t != nil && types.Identical(t, types.Universe.Lookup("error").Type())
}

// ReturnsError reports whether a function's last result is an error.
func ReturnsError(sig *types.Signature) bool {
	return sig.Results().Len() > 0 && IsError(sig.Results().At(sig.Results().Len()-1).Type())
}

// HasMethods reports whether a variable of a type has methods with all these names.
func HasMethods(t types.Type, names ...string) bool {
	return t != nil && !slices.ContainsFunc(names, func(name string) bool {
		obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		_, isMethod := obj.(*types.Func)
		return !isMethod
	})
}

// IsContext reports whether a type is a context.Context, as Ginkgo's SpecContext is too.
func IsContext(t types.Type) bool { return HasMethods(t, "Deadline", "Done", "Err", "Value") }
