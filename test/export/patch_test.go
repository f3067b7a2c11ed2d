package export

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/waiter-gen/waiter-gen/test/internal/controlplane"
)

const exampleDir = "../../examples/operator/config/health/"

// patched runs kustomize on one resource and one patch.
func patched(t *testing.T, resource, patch, target string) []byte {
	t.Helper()
	files := filesys.MakeFsInMemory()
	for name, content := range map[string]string{
		"resource.yaml": resource, "patch.yaml": patch,
		"kustomization.yaml": "resources: [resource.yaml]\npatches:\n- path: patch.yaml\n  target: " + target,
	} {
		require.NoError(t, files.WriteFile(name, []byte(content)))
	}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
	require.NoError(t, err)
	out, err := resources.AsYaml()
	require.NoError(t, err)
	return out
}

// The targets are those of the manual, which users have in their kustomization.yaml.
func TestPatchesFit(t *testing.T) {
	fluxPatch, argoPatch := read(t, exampleDir+"flux.yaml"), read(t, exampleDir+"argocd.yaml")
	flux := patched(t, "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: databases}\nspec: {wait: true}",
		fluxPatch, "{group: kustomize.toolkit.fluxcd.io, kind: Kustomization, name: databases}")
	argo := patched(t, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm}\ndata: {admin.enabled: 'false'}",
		argoPatch, "{kind: ConfigMap, name: argocd-cm}")

	want := parseExports(t, []byte(fluxPatch), []byte(argoPatch))
	require.NotEmpty(t, want[0].argo)
	require.Equal(t, want, parseExports(t, flux, argo))
	require.Subset(t, decode(t, toJSON(t, flux))["spec"], map[string]any{"wait": true})
	require.Subset(t, decode(t, toJSON(t, argo))["data"], map[string]any{"admin.enabled": "false"})
	require.Contains(t, string(flux), "name: databases\n")
	require.Contains(t, string(argo), "name: argocd-cm\n")
}

func toJSON(t *testing.T, text []byte) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON(text)
	require.NoError(t, err)
	return data
}

// No object can have the patch's name, so to apply the patch is to create it.
func TestServerRefusesAPatchAsAnObject(t *testing.T) {
	plane, err := controlplane.Start(controlplane.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, plane.Stop()) })
	client, err := kubernetes.NewForConfig(plane.Config())
	require.NoError(t, err)

	var patch corev1.ConfigMap
	require.NoError(t, yaml.UnmarshalStrict([]byte(read(t, exampleDir+"argocd.yaml")), &patch))
	_, err = client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(t.Context(), &patch, metav1.CreateOptions{})
	require.True(t, apierrors.IsInvalid(err), "%v", err)
	require.ErrorContains(t, err, `metadata.name: Invalid value: "PATCH_ONLY"`)
}
