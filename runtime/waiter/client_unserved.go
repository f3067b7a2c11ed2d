package waiter

import (
	"cmp"
	"context"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

// doubt decides whether a resource that is not served may have objects. Only an uninstalled CRD has
// none, and the server gives the same 404 for a withdrawn version and for a wrong path.
func (b *binding) doubt(kind schema.GroupVersionKind, requireServed bool) source.Doubt {
	version := b.version
	if version.Version == "" {
		version = kind.GroupVersion()
	}
	return func(ctx context.Context, options metav1.ListOptions, unserved error) string {
		// The error knows best: a scheme may register a Go type under any group.
		group := cmp.Or(source.UnservedGroup(unserved), version.Group)
		switch {
		case source.IsBuiltIn(group) && (group != "" || version.Version != ""):
			return "its API group is built in; check the version, the plural, and whether it has namespaces"
		case requireServed:
			return "Options.RequireServed is set; check the CRD, the version, the plural, and whether it has namespaces"
		case b.servedElsewhere != nil:
			return b.servedElsewhere(ctx, options, unserved)
		default:
			return ""
		}
	}
}

// maxWrappers bounds the search of scopeOf.
const maxWrappers = 4

// scopeOf returns the API version of a dynamic or metadata client, and its namespace, also through
// structs that embed one. Neither the clients nor their errors tell those, so they are read from its fields. If
// client-go drops those, the results are zero.
func scopeOf(client reflect.Value, wrappers int) (_ schema.GroupVersion, namespace string) {
	for client.Kind() == reflect.Pointer || client.Kind() == reflect.Interface {
		client = client.Elem()
	}
	if client.Kind() != reflect.Struct || wrappers > maxWrappers {
		return schema.GroupVersion{}, ""
	}
	for i := range client.NumField() {
		switch member, value := client.Type().Field(i), client.Field(i); {
		case member.Name == "resource" && member.Type == reflect.TypeFor[schema.GroupVersionResource]():
			if scope := client.FieldByName("namespace"); scope.Kind() == reflect.String {
				namespace = scope.String()
			}
			return schema.GroupVersion{Group: value.FieldByName("Group").String(), Version: value.FieldByName("Version").String()}, namespace
		case member.Anonymous:
			if version, namespace := scopeOf(value, wrappers+1); version.Version != "" {
				return version, namespace
			}
		}
	}
	return schema.GroupVersion{}, ""
}
