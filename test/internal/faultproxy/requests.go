package faultproxy

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Verb is what a request does.
type Verb string

// Where a list of verbs is left empty, it means Get, List and Watch.
const (
	Get       Verb = "get"
	List      Verb = "list"
	Watch     Verb = "watch"
	Write     Verb = "write"
	Discovery Verb = "discovery" // a read that names no resource
)

// Request is one request as it arrived, whatever the answer was.
type Request struct {
	Verb     Verb
	Resource string // the plural, such as "pods"
	Path     string
	Query    url.Values
	Time     time.Time
}

// Requests returns the requests so far that have one of the verbs, oldest first.
func (p *Proxy) Requests(verbs ...Verb) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requestsWith(verbs)
}

// WaitForRequests waits until at least n requests in all have had one of the verbs.
func (p *Proxy) WaitForRequests(ctx context.Context, n int, verbs ...Verb) error {
	return p.waitUntil(ctx, func() bool { return len(p.requestsWith(verbs)) >= n })
}

func (p *Proxy) requestsWith(verbs []Verb) []Request {
	return slices.DeleteFunc(slices.Clone(p.requests), func(r Request) bool { return !r.hasVerb(verbs) })
}

func (r Request) hasVerb(verbs []Verb) bool {
	if len(verbs) == 0 {
		return r.Verb == Get || r.Verb == List || r.Verb == Watch
	}
	return slices.Contains(verbs, r.Verb)
}

func describe(r *http.Request) Request {
	request := Request{Path: r.URL.Path, Query: r.URL.Query(), Time: time.Now()}
	path := resourcePath(r.URL.Path)
	if len(path) > 0 {
		request.Resource = path[0]
	}
	switch {
	case r.Method != http.MethodGet:
		request.Verb = Write
	case len(path) == 0:
		request.Verb = Discovery
	case len(path) > 1:
		request.Verb = Get
	case request.Query.Get("watch") == "true":
		request.Verb = Watch
	default:
		request.Verb = List
	}
	return request
}

// resourcePath returns what follows the group, version and namespace.
func resourcePath(path string) []string {
	parts := strings.Split(strings.Trim(path, "/"), "/")
	switch {
	case parts[0] == "api" && len(parts) > 2:
		parts = parts[2:]
	case parts[0] == "apis" && len(parts) > 3:
		parts = parts[3:]
	default:
		return nil
	}
	if parts[0] == "namespaces" && len(parts) > 2 {
		return parts[2:]
	}
	return parts
}
