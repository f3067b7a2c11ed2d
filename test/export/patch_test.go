package export

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/waiter-gen/waiter-gen/test/internal/controlplane"
)

const (
	exampleDir = "../../examples/operator/config/health/"

	argoSettings  = "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {admin.enabled: 'false'}}"
	kustomization = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: databases}, spec: {wait: true}}"
)

// kubectl runs the control plane's, in a directory of its own. It knows no cluster until it is given a file named kubeconfig.
type kubectl struct{ program, dir string }

func newKubectl(t *testing.T, files map[string]string) kubectl {
	t.Helper()
	assets, err := exec.CommandContext(t.Context(), "../../hack/control-plane.sh", "assets").Output()
	require.NoError(t, err)
	k := kubectl{program: filepath.Join(strings.TrimSpace(string(assets)), "kubectl"), dir: t.TempDir()}
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(k.dir, name), []byte(content), 0o600))
	}
	return k
}

func (k kubectl) try(t *testing.T, args string) (stdout []byte, stderr string, err error) {
	t.Helper()
	var messages strings.Builder
	cmd := exec.CommandContext(t.Context(), k.program, strings.Fields(args)...)
	cmd.Dir, cmd.Env, cmd.Stderr = k.dir, []string{"HOME=" + k.dir, "KUBECONFIG=kubeconfig"}, &messages
	stdout, err = cmd.Output()
	return stdout, messages.String(), err
}

func (k kubectl) run(t *testing.T, args string) map[string]any {
	t.Helper()
	stdout, stderr, err := k.try(t, args)
	require.NoError(t, err, stderr)
	return fromYAML(t, string(stdout))
}

func fromYAML(t *testing.T, text string) (content map[string]any) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text), &content))
	return content
}

// withPatch returns a resource with the entries that a patch has under a key.
func withPatch(t *testing.T, resource, patch, key string) map[string]any {
	t.Helper()
	patched := fromYAML(t, resource)
	maps.Copy(patched[key].(map[string]any), fromYAML(t, patch)[key].(map[string]any))
	return patched
}

// Users have these in their kustomization.yaml, so every release must fit them.
func TestPatchesFit(t *testing.T) {
	for _, c := range []struct{ resource, file, key, patches string }{
		{kustomization, "flux.yaml", "spec", "patches: [{path: patch.yaml, target: {group: kustomize.toolkit.fluxcd.io, kind: Kustomization, name: databases}}]"},
		{argoSettings, "argocd.yaml", "data", "patches: [{path: patch.yaml, target: {kind: ConfigMap, name: argocd-cm}}]"},
		{argoSettings, "argocd.yaml", "data", "patches: [{path: patch.yaml}]"},
		{argoSettings, "argocd.yaml", "data", "patchesStrategicMerge: [patch.yaml]"},
	} {
		patch := read(t, exampleDir+c.file)
		k := newKubectl(t, map[string]string{"resource.yaml": c.resource, "patch.yaml": patch, "kustomization.yaml": "resources: [resource.yaml]\n" + c.patches})
		require.Equal(t, withPatch(t, c.resource, patch, c.key), k.run(t, "kustomize ."), c.patches)
	}
}

func TestKubectlPatchesButDoesNotReplace(t *testing.T) {
	ctrllog.SetLogger(logr.Discard())
	plane, err := controlplane.Start(controlplane.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, plane.Stop()) })
	config := plane.Config()
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test", Namespace: "kube-system"}},
		CurrentContext: "test",
	})
	require.NoError(t, err)
	patch := read(t, exampleDir+"argocd.yaml")
	k := newKubectl(t, map[string]string{"kubeconfig": string(kubeconfig), "settings.yaml": "---\n" + argoSettings, "argocd.yaml": patch})

	before := k.run(t, "apply -f settings.yaml -o yaml")
	for _, flags := range []string{"", "--validate=false", "--server-side --force-conflicts"} {
		_, stderr, err := k.try(t, "apply -f argocd.yaml "+flags)
		require.Error(t, err, flags)
		require.Contains(t, stderr, "no objects passed to apply", flags)
	}
	require.Empty(t, k.run(t, "replace -f argocd.yaml -o yaml"))
	require.Equal(t, before, k.run(t, "get configmap argocd-cm -o yaml"))

	for _, patchType := range []string{"strategic", "merge"} {
		patched := k.run(t, "patch configmap argocd-cm --dry-run=server -o yaml --patch-file argocd.yaml --type "+patchType)
		require.Equal(t, withPatch(t, argoSettings, patch, "data")["data"], patched["data"], patchType)
	}
}
