package faultproxy

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Fault answers a request in the server's place, or reports that the request
// should be forwarded after all. ctx ends when the client goes away.
type Fault func(ctx context.Context, w http.ResponseWriter, request Request) (forward bool)

// Rule applies a fault to requests.
type Rule struct {
	Verbs    []Verb
	Resource string // empty: any
	Times    int    // 0: until the rule is removed
	Fault    Fault
}

// Inject adds a rule and returns a function that removes it. A request meets
// only the oldest rule that matches, so rules with Times play in sequence.
func (p *Proxy) Inject(rule Rule) (remove func()) {
	p.update(func() { p.rules = append(p.rules, &rule) })
	return func() { p.update(func() { p.removeRule(&rule) }) }
}

// WaitForFaults waits until every rule with Times has been used up.
func (p *Proxy) WaitForFaults(ctx context.Context) error {
	return p.waitUntil(ctx, func() bool {
		return !slices.ContainsFunc(p.rules, func(r *Rule) bool { return r.Times > 0 })
	})
}

func (p *Proxy) removeRule(rule *Rule) {
	p.rules = slices.DeleteFunc(p.rules, func(r *Rule) bool { return r == rule })
}

func (p *Proxy) takeFault(request Request) Fault {
	for _, rule := range p.rules {
		if !request.hasVerb(rule.Verbs) || (rule.Resource != "" && rule.Resource != request.Resource) {
			continue
		}
		if rule.Times > 0 {
			if rule.Times--; rule.Times == 0 {
				p.removeRule(rule)
			}
		}
		return rule.Fault
	}
	return nil
}

// Status answers with an API error that has the HTTP code.
func Status(code int) Fault {
	return RetryAfter(code, 0)
}

// RetryAfter is Status with a Retry-After header, on which client-go itself
// retries a 429 or a 5xx up to ten times.
func RetryAfter(code, seconds int) Fault {
	return func(_ context.Context, w http.ResponseWriter, request Request) bool {
		if seconds > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(seconds))
		}
		writeHeader(w, code)
		_ = json.NewEncoder(w).Encode(newStatus(code, seconds, request)) // fails only if the client left
		return false
	}
}

// ErrorEvent opens a watch, sends one Error event with the code, and closes it.
func ErrorEvent(code int) Fault {
	return func(_ context.Context, w http.ResponseWriter, request Request) bool {
		writeHeader(w, http.StatusOK)
		writeErrorEvent(w, newStatus(code, 0, request))
		return false
	}
}

// EmptyWatch opens a watch and closes it at once.
func EmptyWatch() Fault {
	return func(_ context.Context, w http.ResponseWriter, _ Request) bool {
		writeHeader(w, http.StatusOK)
		return false
	}
}

// Drop cuts the connection without an answer.
func Drop() Fault {
	return func(context.Context, http.ResponseWriter, Request) bool { panic(http.ErrAbortHandler) }
}

// Stall never answers, even after its rule is removed.
func Stall() Fault {
	return DelayUntil(nil)
}

// DelayUntil forwards the request once release is closed.
func DelayUntil(release <-chan struct{}) Fault {
	return func(ctx context.Context, _ http.ResponseWriter, _ Request) bool {
		select {
		case <-release:
			return true
		case <-ctx.Done():
			return false
		}
	}
}

func newStatus(code, retryAfter int, request Request) metav1.Status {
	cause := fmt.Sprintf("injected fault: cannot %s resource %q", request.Verb, request.Resource)
	resource := schema.GroupResource{Resource: request.Resource}
	status := apierrors.NewGenericServerResponse(code, string(request.Verb), resource, "", cause, retryAfter, false).ErrStatus
	if code == http.StatusGone {
		status = apierrors.NewResourceExpired("too old resource version").ErrStatus
	}
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return status
}

func writeHeader(w http.ResponseWriter, code int) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	w.WriteHeader(code)
}

func writeErrorEvent(w http.ResponseWriter, status metav1.Status) {
	event := struct {
		Type   string        `json:"type"`
		Object metav1.Status `json:"object"`
	}{"ERROR", status}
	_ = json.NewEncoder(w).Encode(event) // fails only if the client left
}
