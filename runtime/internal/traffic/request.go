package traffic

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Verb is what a request asks for, as RBAC names it. A DeleteCollection is a Delete without a name.
type Verb string

// The verbs.
const (
	Get    Verb = "get"
	List   Verb = "list"
	Watch  Verb = "watch"
	Create Verb = "create"
	Update Verb = "update"
	Patch  Verb = "patch"
	Delete Verb = "delete"
)

// Writes reports whether the verb changes anything.
func (v Verb) Writes() bool { return v != Get && v != List && v != Watch }

// Target is an object, or a selection of objects.
type Target struct {
	schema.GroupVersionResource
	// Name is also set for a list or a watch that selects one name and nothing else.
	Namespace, Name, Subresource string
	Labels, Fields               string
}

// Is reports whether the target is of a resource of the core group.
func (t Target) Is(resource string) bool { return t.Group == "" && t.Resource == resource }

// IsEvent reports whether the target is in either Event API.
func (t Target) IsEvent() bool {
	return t.Resource == "events" && (t.Group == "" || t.Group == "events.k8s.io")
}

// IsLease reports whether the target is a Lease.
func (t Target) IsLease() bool { return t.Resource == "leases" && t.Group == "coordination.k8s.io" }

// HoldsSecret reports whether the bodies of a request for the target are confidential.
func (t Target) HoldsSecret() bool {
	return t.Is("secrets") || t.Is("serviceaccounts") && t.Subresource == "token" ||
		t.Resource == "tokenreviews" && t.Group == "authentication.k8s.io"
}

// IsStream reports whether the answer comes from a container, and is no API object.
func (t Target) IsStream() bool {
	return t.Group == "" && slices.Contains([]string{"log", "exec", "attach", "portforward", "proxy"}, t.Subresource)
}

// Home returns the namespace that the target is in, or is. It is empty for anything else.
func (t Target) Home() string {
	if t.Is("namespaces") {
		return t.Name
	}
	return t.Namespace
}

// Request is what a request's method and URL say. It has no header but the field manager's name.
type Request struct {
	Verb Verb
	Target
	// Manager is the name that a write gets in managedFields.
	Manager string
	DryRun  bool
	// NextPage says that it continues a list.
	NextPage bool
}

var verbs = map[string]Verb{
	http.MethodGet: Get, http.MethodPost: Create, http.MethodPut: Update, http.MethodPatch: Patch, http.MethodDelete: Delete,
}

// parse returns false for what is no request for a resource, such as discovery. prefix is the path of a
// server behind a proxy.
func parse(req *http.Request, prefix string) (Request, bool) {
	target, ok := parsePath(strings.Split(strings.Trim(strings.TrimPrefix(req.URL.Path, prefix), "/"), "/"))
	verb := verbs[req.Method]
	if !ok || verb == "" {
		return Request{}, false
	}
	if target.IsStream() { // An exec is a POST that stores nothing, and its query has the command.
		return Request{Verb: Get, Target: target}, true
	}
	query := req.URL.Query()
	agent, _, _ := strings.Cut(req.UserAgent(), "/")
	r := Request{
		Verb: verb, Target: target,
		Manager: cmp.Or(query.Get("fieldManager"), agent, "Go-http-client"), DryRun: query.Has("dryRun"), NextPage: query.Get("continue") != "",
	}
	if r.Name != "" {
		return r, true
	}
	if verb == Get {
		r.Verb = List
		if watch := query.Get("watch"); watch == "true" || watch == "1" {
			r.Verb = Watch
		}
	}
	r.Labels = query.Get("labelSelector")
	r.Fields = query.Get("fieldSelector")
	if selector, err := fields.ParseSelector(r.Fields); err == nil && r.Labels == "" && len(selector.Requirements()) == 1 {
		if name, ok := selector.RequiresExactMatch("metadata.name"); ok {
			r.Name = name
			r.Fields = ""
		}
	}
	return r, true
}

func parsePath(path []string) (t Target, ok bool) {
	switch {
	case len(path) > 2 && path[0] == "api":
		t.Version = path[1]
		path = path[2:]
	case len(path) > 3 && path[0] == "apis":
		t.Group = path[1]
		t.Version = path[2]
		path = path[3:]
	default:
		return Target{}, false
	}
	if len(path) > 2 && path[0] == "namespaces" && path[2] != "status" && path[2] != "finalize" {
		t.Namespace = path[1]
		path = path[2:]
	}
	path = append(path, "", "")
	t.Resource = path[0]
	t.Name = path[1]
	t.Subresource = path[2]
	return t, true
}
