// Package export checks that Flux's CEL and Argo CD's Lua give Go's answer to a rule, or wait.
package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/fluxcd/pkg/apis/kustomize"
	fluxcel "github.com/fluxcd/pkg/runtime/cel"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/waiter-gen/waiter-gen/generators"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

type outcome string

const (
	ready   outcome = "ready"
	pending outcome = "pending"
	failed  outcome = "failed"
)

// exported is one rule as the command prints it.
type exported struct {
	rule string
	flux kustomize.HealthCheckExpressions
	argo string
}

// check is one rule, ready to run in each target.
type check struct {
	exported
	evaluator *fluxcel.StatusEvaluator
	script    *lua.FunctionProto
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// kindSource declares a kind. It has no Ready state if rule is empty.
func kindSource(name, rule, underlying string) string {
	if rule != "" {
		rule = "// +waiter:state:name=Ready," + rule
	}
	return fmt.Sprintf("\n%s\ntype %s %s\n\ntype %[2]sList struct {\nmetav1.ListMeta `json:\"metadata\"`\nItems []%[2]s `json:\"items\"`\n}\n", rule, name, underlying)
}

// enterModule changes to a new module that has a package for each version, with Widget and the given kinds.
func enterModule(t *testing.T, kindsByVersion map[string]string) {
	t.Helper()
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	files := map[string]string{"go.mod": strings.Replace(read(t, "../go.mod"), "=> ../", fmt.Sprintf("=> %q", root), 1), "go.sum": read(t, "../go.sum")}
	dir := t.TempDir()
	for version, kinds := range kindsByVersion {
		require.NoError(t, os.Mkdir(filepath.Join(dir, version), 0o755))
		files[version+"/widget.go"] = read(t, "widget_test.go")
		files[version+"/kinds.go"] = "// +groupName=example.com\npackage export\n\nimport metav1 \"k8s.io/apimachinery/pkg/apis/meta/v1\"\n" + kinds
	}
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	t.Chdir(dir)
}

// exportKinds runs the command on a package with a kind for each rule, whose Go type underlying gives, and returns what it prints.
func exportKinds(t *testing.T, rules []string, underlying func(i int) string, toArgo bool) []exported {
	t.Helper()
	var kinds strings.Builder
	for i, rule := range rules {
		kinds.WriteString(kindSource(fmt.Sprintf("K%04d", i), rule, underlying(i)))
	}
	enterModule(t, map[string]string{"v1": kinds.String()})
	var argo []byte
	if toArgo {
		argo = runExport(t, "argocd")
	}
	exports := parseExports(t, runExport(t, "flux"), argo)
	require.Len(t, exports, len(rules))
	for i := range exports {
		exports[i].rule = rules[i]
	}
	return exports
}

func parseExports(t *testing.T, fluxYAML, argoYAML []byte) (exports []exported) {
	t.Helper()
	var flux struct {
		Spec struct{ HealthCheckExprs []kustomize.CustomHealthCheck }
	}
	var argo struct{ Data map[string]string }
	require.NoError(t, yaml.Unmarshal(fluxYAML, &flux))
	require.NoError(t, yaml.Unmarshal(argoYAML, &argo))
	for _, entry := range flux.Spec.HealthCheckExprs {
		group, _, _ := strings.Cut(entry.APIVersion, "/")
		exports = append(exports, exported{flux: entry.HealthCheckExpressions, argo: argo.Data["resource.customizations.health."+group+"_"+entry.Kind]})
	}
	return exports
}

func (e exported) load(t *testing.T) check {
	t.Helper()
	evaluator, err := fluxcel.NewStatusEvaluator(&e.flux)
	require.NoError(t, err, e.rule)
	state := lua.NewState(lua.Options{SkipOpenLibs: true, RegistrySize: 256, RegistryMaxSize: lua.RegistrySize})
	defer state.Close()
	script, err := state.LoadString(e.argo)
	require.NoError(t, err, e.rule)
	return check{exported: e, evaluator: evaluator, script: script.Proto}
}

// forEach runs a parallel subtest for each rule, with a seed of its own so that it can be run alone.
func forEach(t *testing.T, exports []exported, test func(t *testing.T, i int, c check, r random)) {
	t.Helper()
	for i, e := range exports {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			t.Parallel()
			test(t, i, e.load(t), random{Rand: rand.New(rand.NewPCG(1, uint64(i)))})
		})
	}
}

func exportWidgets(t *testing.T, rules ...string) []exported {
	t.Helper()
	return exportKinds(t, rules, func(int) string { return "Widget" }, true)
}

func runExport(t *testing.T, target string, moreFlags ...string) []byte {
	t.Helper()
	flags := pflag.NewFlagSet("waiter-gen", pflag.ContinueOnError)
	args := generators.NewArgs(flags)
	require.NoError(t, flags.Parse(append([]string{"--export", target}, moreFlags...)))
	var out bytes.Buffer
	require.NoError(t, generators.Run(args, []string{"./..."}, &out))
	require.False(t, bytes.ContainsRune(out.Bytes(), '$'), "Flux would take a dollar sign for the start of a variable")
	return out.Bytes()
}

// inGo judges JSON as the generated <Kind>IsReady does, after decoding it into obj.
func inGo[T waiter.Object](t *testing.T, isReady waiter.Condition[T], obj T, data []byte) outcome {
	t.Helper()
	require.NoError(t, json.Unmarshal(data, obj))
	switch ok, err := isReady(obj); {
	case ok:
		return ready
	case errors.Is(err, waiter.ErrFailed):
		return failed
	default:
		require.True(t, waiter.IsPending(err), "%v", err)
		return pending
	}
}

func decode(t *testing.T, data []byte) map[string]any {
	t.Helper()
	var content map[string]any
	require.NoError(t, utiljson.Unmarshal(data, &content))
	return content
}

// inFlux takes an error for pending, since Flux goes on waiting after one.
func (c check) inFlux(t *testing.T, data []byte) outcome {
	t.Helper()
	switch result, err := c.evaluator.Evaluate(t.Context(), &unstructured.Unstructured{Object: decode(t, data)}); {
	case err == nil && result.Status == status.CurrentStatus:
		return ready
	case err == nil && result.Status == status.FailedStatus:
		return failed
	default:
		return pending
	}
}

const hookFinalizer = "argocd.argoproj.io/hook-finalizer"

// inArgo does as Argo CD's GetResourceHealth does, but opens only Lua's base library. Argo CD adds package, table and
// part of os, but not string or math.
func (c check) inArgo(t *testing.T, data []byte) (result outcome, message string) {
	t.Helper()
	obj := unstructured.Unstructured{Object: decode(t, data)}
	if obj.GetDeletionTimestamp() != nil && !slices.Contains(obj.GetFinalizers(), hookFinalizer) {
		return pending, "Pending deletion"
	}
	state := lua.NewState(lua.Options{SkipOpenLibs: true, RegistrySize: 256, RegistryMaxSize: lua.RegistrySize})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, obj.Object))
	state.Push(state.NewFunctionFromProto(c.script))
	require.NoError(t, state.PCall(0, 1, nil), "%s\n%s", c.rule, data)
	health := state.Get(-1).(*lua.LTable)
	outcomes := map[string]outcome{"Healthy": ready, "Progressing": pending, "Degraded": failed}
	return outcomes[health.RawGetString("status").String()], string(health.RawGetString("message").(lua.LString))
}

func toLua(state *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case []any:
		table := state.NewTable()
		for _, entry := range value {
			table.Append(toLua(state, entry))
		}
		return table
	case map[string]any:
		table := state.NewTable()
		for key, entry := range value {
			table.RawSetString(key, toLua(state, entry))
		}
		return table
	default:
		return lua.LNil
	}
}

func (c check) requireOutcome(t *testing.T, want outcome, data []byte) {
	t.Helper()
	require.Equal(t, want, c.inFlux(t, data), "Flux: %s\n%s", c.rule, data)
	got, message := c.inArgo(t, data)
	require.Equal(t, want, got, "Argo CD: %s\n%s", c.rule, data)
	require.Equal(t, want == ready, message == "", "Argo CD's message is %q: %s\n%s", message, c.rule, data)
}

// requireOutcomeOrWait is for objects on which a target need not decide.
func (c check) requireOutcomeOrWait(t *testing.T, want outcome, data []byte) {
	t.Helper()
	require.Contains(t, []outcome{want, pending}, c.inFlux(t, data), "Flux: %s\n%s", c.rule, data)
	got, _ := c.inArgo(t, data)
	require.Contains(t, []outcome{want, pending}, got, "Argo CD: %s\n%s", c.rule, data)
}
