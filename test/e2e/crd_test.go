package e2e

import (
	"context"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
	"github.com/waiter-gen/waiter-gen/test/internal/waiters"
)

// custom is a custom resource in a group of one test's own. It has the shape of a StatefulSet, so
// that the same store and generated helpers serve for it.
type custom struct {
	*fixture[object, objectList]
	plane       *plane
	version     schema.GroupVersion
	objects     dynamic.ResourceInterface
	definitions dynamic.ResourceInterface
}

// newCustom does not install the definition.
func newCustom(t *testing.T, p *plane) *custom {
	namespace, client := p.namespace(t), dynamic.NewForConfigOrDie(p.Config())
	version := schema.GroupVersion{Group: namespace + ".example.com", Version: "v1"}
	objects := client.Resource(version.WithResource(setResource.Resource)).Namespace(namespace)
	return &custom{
		fixture: &fixture[object, objectList]{
			store: &store{t: t, namespace: namespace, writer: dynamicWriter{objects, version}}, helpers: generic, client: objects,
		},
		plane: p, version: version, objects: objects,
		definitions: client.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")),
	}
}

func (c *custom) definitionName() string { return setResource.Resource + "." + c.version.Group }

func (c *custom) install() {
	t := c.t
	t.Helper()
	must(t, errOf(c.definitions.Create(t.Context(), toUnstructured(&apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: c.definitionName()},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: c.version.Group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "StatefulSet", Plural: setResource.Resource},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: c.version.Version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
			}},
		},
	}), metav1.CreateOptions{})))
	must(t, errOf(waiter.WaitForObjectReady[object](patient(t), c.definitions, c.definitionName(), defaults)))
	c.awaitServed()
}

func (c *custom) awaitServed() {
	c.t.Helper()
	eventually(c.t, func() error { return errOf(c.objects.List(c.t.Context(), metav1.ListOptions{})) })
}

// typed reads through controller-runtime, which finds the resource by discovery.
func (c *custom) typed() *fixture[set, setList] {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(c.version, &appsv1.StatefulSet{}, &appsv1.StatefulSetList{})
	metav1.AddToGroupVersion(scheme, c.version)
	client, err := ctrlclient.NewWithWatch(c.plane.Config(), ctrlclient.Options{Scheme: scheme})
	must(c.t, err)
	return typedFixture(c.store, waiters.StatefulSetClient(client, c.namespace))
}

func (c *custom) patch(client dynamic.ResourceInterface, name, patch string) {
	c.t.Helper()
	must(c.t, errOf(client.Patch(c.t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})))
}

const notServed = "not served"

func TestTheDefinitionComesLate(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, p *plane) {
		c := newCustom(t, p)
		one, all := c.state("a", defaults, at[object](1)), c.list(everything, defaults, waiter.AtLeast(1))
		typed := c.typed().state("a", defaults, at[set](1))
		starting := start(t, func(ctx context.Context) (*waiter.Observer[object], error) {
			return c.observeObjects(ctx, c.client, everything, defaults)
		})
		collector := newCollector(t, nil)
		must(t, c.collect(collector, c.client, named("a"), defaults, at[object](1)))
		collected := startErr(t, collector.Wait)
		for _, reports := range []func(...string){one.reports, all.reports, typed.reports, starting.reports, collected.reports} {
			reports(notServed)
		}

		c.install()
		c.create("a")
		one.succeeds()
		all.succeeds()
		typed.succeeds()
		collected.succeeds()
		stopsWith(t, starting.succeeds(), "ADDED a@1")
	})
}

func TestTheDefinitionNeverComes(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, p *plane) {
		c := newCustom(t, p)
		_, _ = c.ready("a", defaults).waitsOn(notServed)
		_, _ = c.list(everything, defaults, waiter.All()).waitsOn(notServed)
		_, _ = c.typed().ready("a", defaults).waitsOn(notServed)
		c.deleted("a", defaults).succeeds()
	})
}

func TestTheDefinitionGoesAndReturns(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, p *plane) {
		c := newCustom(t, p)
		c.install()
		c.create("a")
		o := c.observe(everything, defaults)
		deleted, next := c.deleted("a", defaults), c.state("b", defaults, at[object](1))
		deleted.reports(notDeleting)
		c.update("a", step(2), newGeneration)
		deleted.reports("generation 2") // So its watch is open.
		next.reports(notSeen)

		must(t, c.definitions.Delete(t.Context(), c.definitionName(), metav1.DeleteOptions{}))
		deleted.succeeds()
		next.reports(notServed)
		c.install()
		c.create("b")
		next.succeeds()
		stopsWithDespiteGaps(t, o, "ADDED a@1", "MODIFIED a@1>2", "DELETED a@2", "ADDED b@1")
	})
}

func TestAWithdrawnVersionDeletesNothing(t *testing.T) {
	t.Parallel()
	c := newCustom(t, oldPlane)
	serve := func(served bool) {
		patch := fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/versions/0/served", "value": %t}]`, served)
		must(t, errOf(c.definitions.Patch(t.Context(), c.definitionName(), types.JSONPatchType, patch, metav1.PatchOptions{})))
	}
	c.install()
	c.create("a")
	o, deleted := c.observe(everything, defaults), c.deleted("a", defaults)
	deleted.reports(notDeleting)

	serve(false)
	_, _ = deleted.waitsOn(notServed)
	serve(true)
	c.awaitServed()
	c.update("a", step(2))
	stopsWithDespiteGaps(t, o, "ADDED a@1", "MODIFIED a@1>2")
}

func TestReadinessOfACustomResource(t *testing.T) {
	t.Parallel()
	c := newCustom(t, newPlane)
	c.install()
	c.create("a")
	// With no status subresource, each patch makes a generation.
	c.patch(c.objects, "a", `{"status": null}`)
	w := c.ready("a", defaults)
	w.reports("generation 2")
	for _, step := range []struct{ conditions, want string }{
		{`[null]`, "generation 3"},
		{`"not a list"`, "generation 4"},
		{`[{"type": "Ready", "status": "True", "observedGeneration": 4}]`, "generation 5, observed 4"},
		{`[{"type": "Stalled", "status": "True", "observedGeneration": 5}]`, "generation 6, observed 5"},
	} {
		c.patch(c.objects, "a", `{"status": {"conditions": `+step.conditions+`}}`)
		w.reports(step.want)
	}
	must(t, errOf(c.objects.Patch(t.Context(), "a", types.JSONPatchType,
		[]byte(`[{"op": "replace", "path": "/status", "value": {"conditions": null}}]`), metav1.PatchOptions{})))
	w.reports("generation 7")
	c.patch(c.objects, "a", `{"status": {"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 8}]}}`)
	wantEqual(t, "generation", w.succeeds().GetGeneration(), 8)
}
