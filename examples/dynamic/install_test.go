package dynamic

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

type object = *unstructured.Unstructured

func TestBackups(t *testing.T) {
	client := dynamic.NewForConfigOrDie(startControlPlane(t))
	crds := client.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	backups := client.Resource(schema.GroupVersionResource{Group: "storage.example.com", Version: "v1", Resource: "backups"}).Namespace("default")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	// A CRD is ready once it is established.
	manifest, err := os.ReadFile("testdata/crd.yaml")
	must(t, err)
	_, err = Install(ctx, crds, parse(t, manifest))
	must(t, err)

	observer, err := waiter.ObserveObject[object](ctx, backups, waiter.Selector{Names: []string{"tuesday"}}, waiter.Options{})
	must(t, err)
	for _, name := range []string{"monday", "tuesday"} {
		backup := fmt.Appendf(nil, "{apiVersion: storage.example.com/v1, kind: Backup, metadata: {name: %s}}", name)
		_, err = backups.Create(ctx, parse(t, backup), metav1.CreateOptions{})
		must(t, err)
	}

	// Stand in for the backups' controller, while waiting for any of them.
	patched := make(chan error, 1)
	go func() {
		patch := `{"status": {"conditions": [{"type": "Uploaded", "status": "True"}]}}`
		_, err := backups.Patch(ctx, "tuesday", types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		patched <- err
	}()
	uploaded, err := waiter.WaitForObjectList(ctx, backups, waiter.Selector{}, waiter.Options{}, waiter.AtLeast(1),
		waiter.ObjectHasCondition[object]("Uploaded", "True"))
	must(t, <-patched)
	must(t, err)
	if len(uploaded) != 1 || uploaded[0].GetName() != "tuesday" {
		t.Errorf("the uploaded backups are %v, want tuesday alone", uploaded)
	}

	must(t, backups.Delete(ctx, "tuesday", metav1.DeleteOptions{}))
	must(t, waiter.WaitForObjectDeleted(ctx, backups, "tuesday", waiter.Options{}))

	events, err := observer.Stop(ctx)
	must(t, err)
	var actions []waiter.Action
	for _, event := range events {
		actions = append(actions, event.Action)
	}
	if want := []waiter.Action{waiter.Added, waiter.Modified, waiter.Deleted}; !slices.Equal(actions, want) {
		t.Errorf("tuesday was %v, want %v", actions, want)
	}
}

func parse(t *testing.T, manifest []byte) object {
	t.Helper()
	obj := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal(manifest, obj))
	return obj
}
