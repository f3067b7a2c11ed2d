package export

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

// awkward has what could end a string or a block, or start a variable, in YAML, CEL or Lua.
const awkward = "\"'\\n\n]]--${HOME}$$ #: \t\r\x001\u0085\u2028é😀"

func widgetJSON(t *testing.T, text string) []byte {
	t.Helper()
	obj := map[string]any{"metadata": map[string]any{"generation": 2}}
	var given map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(text), &given))
	for key, value := range given {
		obj[key] = value
	}
	data, err := json.Marshal(obj)
	require.NoError(t, err)
	return data
}

func TestCases(t *testing.T) {
	const usual = "when={Available,.status.phase},failWhen={Degraded}"
	const untrusted = "the status is stale or empty"
	text := strconv.Quote(awkward)
	cases := []struct {
		rule, object string
		want         outcome
		message      string
	}{
		{usual, `{}`, pending, "Available is absent, want True"},
		{usual, `{status: {conditions: null}}`, pending, "Available is absent, want True"},
		{usual, `{status: {conditions: [{type: Available, status: "True"}]}}`, pending, ".status.phase is unset, want it set"},
		{usual, `{status: {phase: Up, conditions: [{type: Available, status: "True"}]}}`, ready, ""},
		{usual, `{status: {phase: Up, conditions: [{type: Available, status: "True", observedGeneration: 1}]}}`, pending, "Available is True but stale, want True"},
		{usual, `{metadata: {}, status: {phase: Up, conditions: [{type: Available, status: "True"}]}}`, ready, ""},
		{usual, `{status: {phase: null, conditions: [{type: Available, status: "True"}]}}`, pending, ".status.phase is unset, want it set"},
		{
			usual, `{status: {phase: Up, conditions: [{type: Available, status: "True", observedGeneration: 2}, {type: Degraded, status: "True", observedGeneration: 1}]}}`,
			pending, untrusted,
		},
		{usual, `{status: {conditions: [{type: Degraded, status: "True", reason: Full, message: no space}]}}`, failed, "Degraded is True (Full: no space)"},
		{usual, `{status: {observedGeneration: 1, conditions: [{type: Degraded, status: "True"}]}}`, pending, "Available is absent, want True"},
		{usual, `{metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}, status: {conditions: [{type: Degraded, status: "True"}]}}`, pending, "Pending deletion"},
		{"when={.spec.done}", `{spec: {done: true}}`, ready, ""},
		{"when={.spec.phase=a}", `{spec: {phase: secret}}`, pending, "want .spec.phase=a"},
		{"when={Paused!=True}", `{status: {count: 0, inner: {}}}`, pending, untrusted},
		{"when={Paused!=True}", `{status: {replicas: 0}}`, ready, ""},
		{"when={Paused!=True}", `{status: {conditions: [{type: Paused, status: "False", observedGeneration: 1}]}}`, pending, untrusted},
		{
			"when={Ready,Issuing!=True}",
			`{status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}, {type: Issuing, status: "False", observedGeneration: 1}]}}`, ready, "",
		},
		{
			"when={Ready,Issuing!=True}",
			`{status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}, {type: Issuing, status: "True", observedGeneration: 1}]}}`,
			pending, "Issuing is True but stale, want Issuing!=True",
		},
		{
			"when={Ready},failWhen={Valid!=True}",
			`{status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}, {type: Valid, status: "False", observedGeneration: 1}]}}`, pending, untrusted,
		},
		{"when={all(.status.members){A}}", `{status: {members: [{conditions: [{type: A, status: "true"}]}]}}`, ready, ""},
		{"when={all(.status.members){A!=True}}", `{status: {members: [{conditions: [{type: A, status: "TRUE"}]}]}}`, pending, "want all(.status.members){A!=True}"},
		{"when={any{.spec.done,!.status.phase}}", `{spec: {done: true}}`, ready, ""},
		{"when={.status.count=.spec.count}", `{spec: {}, status: {}}`, pending, untrusted},
		{"when={.status.count!=.spec.count}", `{spec: {count: null}, status: {phase: Up}}`, pending, ".status.count is unset, want .status.count!=.spec.count"},
		{"when={.status.count=0}", `{status: {phase: Up}}`, ready, ""},
		{"when={.status.replicas=0}", `{status: {phase: Up}}`, pending, ".status.replicas is unset, want .status.replicas=0"},
		{"when={all(.status.members){A}}", `{status: {phase: Up, members: null}}`, pending, "want all(.status.members){A}"},
		{"when={.metadata.labels[a.io/b]!=c}", `{}`, ready, ""},
		{
			fmt.Sprintf("when={%s=True(%[1]s),.status.labels[%[1]s]=%[1]s}", text),
			fmt.Sprintf(`{status: {labels: {%s: %[1]s}, conditions: [{type: %[1]s, status: "True", reason: %[1]s}]}}`, text), ready, "",
		},
		{"when={" + text + "}", `{}`, pending, awkward + " is absent, want True"},
		// These are at the language's limits.
		{"when={" + strings.Repeat("any{B,", 7) + "all(.status.members){A}" + strings.Repeat("}", 8), `{status: {members: [{conditions: [{type: A, status: "True"}]}]}}`, ready, ""},
		{"when={" + strings.Repeat("B!=True,", 63) + "A}", `{status: {conditions: [{type: A, status: "True"}]}}`, ready, ""},
	}
	rules := make([]string, len(cases))
	for i, c := range cases {
		rules[i] = c.rule
	}
	for i, e := range exportWidgets(t, rules...) {
		exported := e.load(t)
		c := cases[i]
		data := widgetJSON(t, c.object)
		require.Equal(t, c.want, inGo(t, waiter.ObjectInState[*Widget]("Ready", c.rule), &Widget{}, data), "%s\n%s", c.rule, data)
		exported.requireOutcome(t, c.want, data)
		_, message := exported.inArgo(t, data)
		require.Equal(t, c.message, message)
	}
}

// Only metav1.Condition promises each type once. Go takes the newest of several, which the targets do not look for.
func TestRepeatedConditionsDecideOnlyIfTheyAgree(t *testing.T) {
	c := exportWidgets(t, "when={all(.status.members){A}},failWhen={any(.status.members){A=False}}")[0].load(t)
	for statuses, want := range map[[2]string]outcome{{"True", "True"}: ready, {"True", "False"}: pending, {"False", "True"}: pending, {"False", "False"}: failed} {
		c.requireOutcome(t, want, widgetJSON(t, fmt.Sprintf(`{status: {members: [{conditions: [{type: A, status: %q}, {type: A, status: %q}]}]}}`, statuses[0], statuses[1])))
	}
}

// Argo CD keeps a deleted hook with a finalizer until it has seen how the hook ended. The deletion raises the generation.
func TestDeletedHookKeepsItsResultInArgo(t *testing.T) {
	c := exportWidgets(t, "when={Done,.status.phase},failWhen={Failed}")[0].load(t)
	for status, want := range map[string]outcome{
		`{phase: Up, observedGeneration: 2, conditions: [{type: Done, status: "True", observedGeneration: 2}]}`: ready,
		`{phase: Up, observedGeneration: 3, conditions: [{type: Done, status: "True"}]}`:                        ready,
		`{phase: Up, observedGeneration: 1, conditions: [{type: Done, status: "True"}]}`:                        pending,
		`{conditions: [{type: Failed, status: "True", observedGeneration: 2}]}`:                                 failed,
		`{phase: Up}`: pending,
	} {
		data := widgetJSON(t, `{metadata: {generation: 3, deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: [`+hookFinalizer+`]}, status: `+status+`}`)
		got, _ := c.inArgo(t, data)
		require.Equal(t, want, got, status)
		require.Equal(t, pending, c.inFlux(t, data), status)
	}
}

// Some controllers raise status.observedGeneration later than they write a condition, or only when they succeed.
func TestCurrentConditionBesideAStaleStatusInArgo(t *testing.T) {
	c := exportWidgets(t, "when={Available,Paused!=True},failWhen={Degraded}")[0].load(t)
	for name, want := range map[string]outcome{"Degraded": failed, "Available": ready} {
		got, _ := c.inArgo(t, widgetJSON(t, `{status: {observedGeneration: 1, conditions: [{type: `+name+`, status: "True", observedGeneration: 2}]}}`))
		require.Equal(t, want, got, name)
	}
}

func TestVersionsAreToldApart(t *testing.T) {
	enterModule(t, map[string]string{
		"v1alpha1": kindSource("Gear", "", "Widget"),
		"v1beta1":  kindSource("Gear", "when={.status.phase=Open},failWhen={.status.phase=Up}", "Widget"),
		"v1":       kindSource("Gear", "when={.status.phase=Up}", "Widget"),
	})
	gear := func(version, phase string) []byte {
		return widgetJSON(t, fmt.Sprintf("{apiVersion: example.com/%s, status: {phase: %s}}", version, phase))
	}
	all := parseExports(t, runExport(t, "flux"), runExport(t, "argocd"))
	require.Len(t, all, 1)
	c := all[0].load(t)
	c.requireOutcome(t, ready, gear("v1", "Up"))
	c.requireOutcome(t, pending, gear("v1", "Open"))
	c.requireOutcome(t, ready, gear("v1beta1", "Open"))
	c.requireOutcome(t, failed, gear("v1beta1", "Up"))
	got, _ := c.inArgo(t, gear("v1alpha1", "Up"))
	require.Equal(t, pending, got)

	c = parseExports(t, runExport(t, "flux", "--kinds", "v1.Gear"), runExport(t, "argocd", "--kinds", "v1.Gear"))[0].load(t)
	c.requireOutcome(t, ready, gear("v1", "Up"))
	got, message := c.inArgo(t, gear("v1beta1", "Up"))
	require.Equal(t, pending, got)
	require.Equal(t, "no Ready state of v1beta1 Gear was exported", message)
}

func TestChecksAreShort(t *testing.T) {
	lines := func(texts ...string) (count int) {
		for _, text := range texts {
			count += len(slices.Collect(strings.Lines(text)))
		}
		return count
	}
	example := parseExports(t, []byte(read(t, exampleDir+"flux.yaml")), []byte(read(t, exampleDir+"argocd.yaml")))[0]
	require.LessOrEqual(t, lines(example.flux.InProgress, example.flux.Failed, example.flux.Current), 14)
	require.LessOrEqual(t, lines(example.argo), 45)

	types := []string{"Widget", "struct {\nmetav1.ObjectMeta `json:\"metadata\"`\nStatus Member `json:\"status\"`\n}"}
	for _, e := range exportKinds(t, []string{"when={Ready}", "when={Ready}"}, func(i int) string { return types[i] }, false) {
		require.LessOrEqual(t, lines(e.flux.InProgress, e.flux.Failed, e.flux.Current), 6, e.flux.Current)
	}
}

func TestQuantityInFlux(t *testing.T) {
	c := exportKinds(t, []string{"when={.status.size}"}, func(int) string { return "Widget" }, false)[0].load(t)
	isReady := waiter.ObjectInState[*Widget]("Ready", c.rule)
	for size, want := range map[string]outcome{`null`: pending, `0`: pending, `"0Gi"`: pending, `"0.0e3"`: pending, `3`: ready, `"0.5"`: ready, `"-1Ki"`: ready} {
		data := widgetJSON(t, "{status: {phase: Up, size: "+size+"}}")
		require.Equal(t, want, inGo(t, isReady, &Widget{}, data), size)
		require.Equal(t, want, c.inFlux(t, data), size)
	}
}

func TestSpeltOutZerosLeaveAStatusEmpty(t *testing.T) {
	c := exportKinds(t, []string{"when={!.status.error}"}, func(int) string { return "Gauge" }, true)[0].load(t)
	isReady := waiter.ObjectInState[*Gauge]("Ready", c.rule)
	for status, want := range map[string]outcome{`{level: Unknown}`: pending, `{checked: "false"}`: pending, `{phase: Up}`: ready} {
		data := widgetJSON(t, "{status: "+status+"}")
		require.Equal(t, want, inGo(t, isReady, &Gauge{}, data), status)
		c.requireOutcome(t, want, data)
	}
}
