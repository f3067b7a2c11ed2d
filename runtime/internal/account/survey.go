package account

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/waiter-gen/waiter-gen/runtime/internal/causes"
	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
)

// The limits of a survey. docs/journal.md states them.
const (
	maxNamespaces = 3
	maxResources  = 30
	maxObjects    = 500
)

// usualChildren are read in every survey. Secrets never are: what is not read cannot leak.
var usualChildren = []schema.GroupVersionResource{
	{Version: "v1", Resource: "events"},
	{Version: "v1", Resource: "pods"},
	{Version: "v1", Resource: "services"},
	{Version: "v1", Resource: "configmaps"},
	{Version: "v1", Resource: "persistentvolumeclaims"},
	{Group: "apps", Version: "v1", Resource: "deployments"},
	{Group: "apps", Version: "v1", Resource: "statefulsets"},
	{Group: "apps", Version: "v1", Resource: "daemonsets"},
	{Group: "apps", Version: "v1", Resource: "replicasets"},
	{Group: "batch", Version: "v1", Resource: "jobs"},
	{Group: "batch", Version: "v1", Resource: "cronjobs"},
}

// survey reads, once, what the traffic cannot show: what other processes have made, and what became of
// the objects that the test watched or never read.
type survey struct {
	account *Account
	ctx     context.Context
	server  *rest.Config
	// client is nil if no request was made, so that no server is known.
	client    *rest.RESTClient
	resources []schema.GroupVersionResource
	// isUnreachable says that every read has failed.
	isUnreachable bool

	mu       sync.Mutex // It guards what follows, and the account's secrets and kinds.
	decoder  *decoder
	lists    map[traffic.Target]*call
	failures causes.Failures
	// unreadBySearch is what the search for root causes could not read.
	unreadBySearch string
}

func (a *Account) newSurvey(ctx context.Context, d *decoder) *survey {
	s := &survey{account: a, ctx: causes.AsSearch(ctx), decoder: d, lists: map[traffic.Target]*call{}}
	for _, c := range a.calls {
		if s.server == nil || c.isTests() {
			s.server = c.Server
		}
	}
	if s.server == nil {
		return s
	}
	config := dynamic.ConfigFor(s.server)
	config.QPS = -1
	config.RateLimiter = nil
	config.WarningHandlerWithContext = rest.NoWarnings{}
	var err error
	if s.client, err = rest.UnversionedRESTClientFor(config); err != nil {
		s.failures.Note("anything", err)
	}
	return s
}

func (s *survey) close() {
	if s.client != nil && s.client.Client != nil && s.client.Client.Transport != nil {
		utilnet.CloseIdleConnectionsFor(s.client.Client.Transport)
	}
}

func (s *survey) run() []*call {
	if s.client == nil {
		return nil
	}
	s.chooseResources()
	var targets []traffic.Target
	namespaces := s.account.namespaces()
	for _, namespace := range namespaces[:min(len(namespaces), maxNamespaces)] {
		for _, resource := range s.resources {
			targets = append(targets, traffic.Target{GroupVersionResource: resource, Namespace: namespace})
		}
	}
	for _, p := range s.account.polls {
		if p.watch != nil && !p.target.HoldsSecret() && !slices.Contains(targets, p.target) {
			targets = append(targets, p.target)
		}
	}
	calls := make([]*call, len(targets))
	errs := make([]error, len(targets))
	var wg sync.WaitGroup
	for i, target := range targets {
		wg.Go(func() { calls[i], errs[i] = s.list(target) })
	}
	wg.Wait()
	for i, target := range targets {
		kind := s.account.kindOf(target.GroupVersionResource)
		switch {
		case errs[i] == nil && calls[i].hasMore:
			s.failures.Note(kind, errors.New("past the first "+strconv.Itoa(maxObjects)))
		case errs[i] != nil && !source.IsUnserved(errs[i]):
			s.failures.Note(kind, errs[i])
		}
		s.lists[target] = calls[i]
	}
	for _, p := range s.account.polls {
		p.surveyed = s.lists[p.target]
	}
	calls = filter(calls, func(c *call) bool { return c != nil })
	s.isUnreachable = len(calls) == 0 && len(targets) > 0
	if s.isUnreachable {
		s.failures = causes.Failures{}
		s.failures.Note("Events and children", errs[0])
	}
	return calls
}

// chooseResources adds those that were used in the test, and the others of the test's own API groups.
func (s *survey) chooseResources() {
	resources := slices.Clone(usualChildren)
	var custom []schema.GroupVersion
	for _, c := range s.account.calls {
		if c.Namespace != "" && (c.isTests() || c.stored()) {
			resources = append(resources, c.GroupVersionResource)
		}
		if c.isTests() && !source.IsBuiltIn(c.Group) && !slices.Contains(custom, c.GroupVersion()) {
			custom = append(custom, c.GroupVersion())
		}
	}
	for _, version := range custom {
		var served metav1.APIResourceList
		if body, err := s.get(pathOf(version), nil); err != nil || json.Unmarshal(body, &served) != nil {
			continue // The Lists will say what is wrong.
		}
		for _, r := range served.APIResources {
			if !strings.Contains(r.Name, "/") {
				s.account.kinds[version.WithResource(r.Name).GroupResource()] = r.Kind
				if r.Namespaced && slices.Contains(r.Verbs, "list") {
					resources = append(resources, version.WithResource(r.Name))
				}
			}
		}
	}
	chosen := sets.New(schema.GroupResource{Resource: "secrets"}, schema.GroupResource{Group: "events.k8s.io", Resource: "events"})
	for _, resource := range resources {
		if !chosen.Has(resource.GroupResource()) && !strings.HasSuffix(resource.Resource, "accessreviews") && len(s.resources) < maxResources {
			chosen.Insert(resource.GroupResource())
			s.resources = append(s.resources, resource)
		}
	}
}

func pathOf(version schema.GroupVersion) string {
	if version.Group == "" {
		return path.Join("/api", version.Version)
	}
	return path.Join("/apis", version.Group, version.Version)
}

func (s *survey) get(path string, query map[string]string) ([]byte, error) {
	request := s.client.Get().AbsPath(path).SetHeader("Accept", "application/json").MaxRetries(0)
	for name, value := range query {
		if value != "" {
			request.Param(name, value)
		}
	}
	body, err := source.Interruptibly(s.ctx, func() ([]byte, error) { return request.Do(s.ctx).Raw() })
	// Without its URL, the error is alike for every kind, and so is said once.
	if inURL := new(url.Error); errors.As(err, &inURL) {
		err = inURL.Err
	}
	return body, err
}

func (s *survey) list(target traffic.Target) (*call, error) {
	at := pathOf(target.GroupVersion())
	if target.Namespace != "" {
		at = path.Join(at, "namespaces", target.Namespace)
	}
	fields := target.Fields
	if target.Name != "" {
		fields = "metadata.name=" + target.Name
	}
	start := time.Now()
	body, err := s.get(path.Join(at, target.Resource), map[string]string{"labelSelector": target.Labels, "fieldSelector": fields, "limit": strconv.Itoa(maxObjects)})
	if err != nil {
		return nil, err
	}
	answer := &unstructured.Unstructured{}
	if utiljson.Unmarshal(body, &answer.Object) != nil {
		return nil, errors.New("the answer does not decode")
	}
	c := &call{subject: target, surveyed: true, Exchange: &traffic.Exchange{
		Request: traffic.Request{Verb: traffic.List, Target: target}, Server: s.server, Start: start, End: s.account.traffic.At, Code: http.StatusOK,
	}}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.decoder.fill(c, answer)
	return c, nil
}

// relevant narrows a survey's lists to the objects that the test has met, and what those own. It leaves
// out what has been written since the failure.
func (a *Account) relevant(surveyed []*call, later traffic.Snapshot) []*call {
	met := sets.New[types.UID]()
	for _, c := range a.calls {
		for _, obj := range c.objects {
			met.Insert(obj.GetUID())
		}
	}
	for _, p := range a.polls {
		if p.watch != nil && p.surveyed != nil {
			for _, obj := range p.surveyed.objects {
				met.Insert(obj.GetUID())
			}
		}
	}
	isOwned := func(owner metav1.OwnerReference) bool { return met.Has(owner.UID) }
	for known := 0; known != len(met); {
		known = len(met)
		for _, c := range surveyed {
			for _, obj := range c.objects {
				if !met.Has(obj.GetUID()) && slices.ContainsFunc(obj.GetOwnerReferences(), isOwned) {
					met.Insert(obj.GetUID())
				}
			}
		}
	}
	writtenSince := sets.New[nameKey]()
	for _, e := range later.Exchanges {
		if e.Verb.Writes() && (e.End.IsZero() || e.End.After(a.traffic.At)) {
			writtenSince.Insert(keyOf(e.Target))
		}
	}
	var narrowed []*call
	for _, c := range surveyed {
		list := *c
		key := keyOf(c.Target)
		key.name = ""
		mayBeNew := writtenSince.Has(key) // A create has no name in its URL.
		list.objects = filter(c.objects, func(obj object) bool {
			key.name = obj.GetName()
			return met.Has(obj.GetUID()) && !writtenSince.Has(key) && (!mayBeNew || obj.GetCreationTimestamp().Time.Before(a.traffic.At.Truncate(time.Second)))
		})
		for written := range writtenSince {
			list.hasMore = list.hasMore || written.resource == key.resource && written.namespace == key.namespace
		}
		narrowed = append(narrowed, &list)
	}
	return narrowed
}

func (s *survey) unread() string {
	return s.account.secrets.hide(text.Join("; ", s.failures.String(), s.unreadBySearch))
}
