package readiness

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/waiter-gen/waiter-gen/runtime/internal/verdict"
)

func TestTerms(t *testing.T) {
	const parents = `{parents: [{parentRef: {name: web}, conditions: [Accepted=True@2]}, {parentRef: {name: api}, conditions: [%s]}]}`
	for _, c := range []struct{ rule, status, want string }{
		{"when={Paused!=True}", "{conditions: [Ready=True]}", "holds"},
		{"when={Paused!=True}", "{conditions: [Paused=Unknown]}", "holds"},
		{"when={Paused!=True}", "{conditions: [Paused=True(ByHand)]}", "pending: Paused is True (ByHand), want anything but True"},
		{"when={Paused!=True}", "{}", "stale: the status is empty; Options.IgnoreGeneration would decide it"},
		{"when={Paused!=True}", "{conditions: [Ready=True@1]}", "stale: the status is stale (generation 2, observed 1)"},
		{"when={Paused}", "{conditions: [Ready=True@1]}", "stale: the status is stale (generation 2, observed 1); Paused is absent, want True"},
		{"when={Ready,Issuing!=True}", "{conditions: [Ready=True@2, Issuing=False@1]}", "holds"},
		{"when={Ready,Issuing!=True(Renewal)}", "{conditions: [Ready=True@2, Issuing=True(ByHand)@1]}", "holds"},
		{"when={.status.up,Synced!=False}", "{up: true, observedGeneration: 2, conditions: [Synced=True@1]}", "holds"},
		{"when={Issuing!=True}", "{conditions: [Issuing=False@1]}", "stale: the status is stale (generation 2, observed 1)"},
		{"when={Ready,Issuing=False}", "{conditions: [Ready=True@2, Issuing=False@1]}", "stale: the status is stale (generation 2, observed 1)"},
		{"when={Ready,Issuing!=True}", "{conditions: [Ready=True@2, Issuing=True@1]}", "stale: the status is stale (generation 2, observed 1); Issuing is True, want anything but True"},
		{"when={A},failWhen={B!=True}", "{conditions: [A=True@2, B=False@1]}", "stale: the status is stale (generation 2, observed 1); B is False"},
		{"when={all(.status.parents){Accepted,Partial!=True}}", fmt.Sprintf(parents, "Accepted=True@2, Partial=False@1"), "holds"},
		{"when={A,B=False}", "{conditions: [A=true, B=FALSE]}", "holds"},
		{"when={A,Paused!=True}", "{conditions: [A=True, Paused=true]}", "pending: Paused is True, want anything but True"},
		{"when={A},failWhen={P=False(Late|Aborted)}", "{conditions: [P=False(Aborted)]}", "failed: P is False (Aborted)"},
		{"when={A},failWhen={P=False(Late|Aborted)}", "{conditions: [A=True, P=False(Done)]}", "holds"},
		{"when={A},failWhen={B,C}", "{conditions: [B=True@1, C=True@2]}", "failed: C is True"},

		{"when={.status.phase=Running|Succeeded}", "{phase: Succeeded}", "holds"},
		{"when={.status.phase=Running|Succeeded}", "{phase: Lost}", `pending: .status.phase is "Lost", want "Running" or "Succeeded"`},
		{"when={.status.phase!=Lost|Failed}", "{phase: Failed}", `pending: .status.phase is "Failed", want != "Lost" and != "Failed"`},
		{"when={.status.phase!=Lost|Failed,.status.errors=0,.status.paused=false}", "{up: true}", "holds"},
		{"when={.status.primary.zone!=a}", "{up: true}", `pending: .status.primary.zone is unset, want != "a"`},
		{"when={.status.n=1}", "{'n': '1'}", "holds"},
		{`when={.status.n="1"}`, "{'n': 1}", `pending: .status.n is 1, want "1"`},
		{"when={.status.n>=9007199254740993}", "{'n': 9007199254740992}", "pending: .status.n is 9007199254740992, want >= 9007199254740993"},
		{"when={.status.ready=.spec.replicas}", "{up: true}", "pending: .status.ready is unset, want .spec.replicas (unset)"},
		{"when={.status.ready=.spec.zero}", "{up: true}", "holds"},
		{"when={!.status.error}", "{up: true, error: ''}", "holds"},
		{"when={!.status.error}", "{error: boom}", `pending: .status.error is "boom", want it unset`},
		{"when={!.status.errors[0]}", "{errors: [boom]}", "pending: .status.errors[0] is inside a list, which only all(…) and any(…) can enter, want it unset"},
		{"when={!.status.nodes.error.code}", "{nodes: [{error: {code: 1}}]}", "pending: .status.nodes.error.code is inside a list, which only all(…) and any(…) can enter, want it unset"},
		{"when={.status.errors[0]!=boom}", "{errors: [boom]}", `pending: .status.errors[0] is inside a list, which only all(…) and any(…) can enter, want != "boom"`},

		{"when={.metadata.labels[app.kubernetes.io/name]=db}", "null", "holds"},
		{"when={.metadata.annotations[debug]=false}", "null", "pending: .metadata.annotations[debug] is unset, want false"},
		{"when={.metadata.annotations[debug]!=true}", "null", "holds"},
		{`when={any(.metadata.finalizers){.="example.com/drain"}}`, "null", "holds"},
		{`when={any(.metadata.finalizers){.=x}}`, "null", `pending: none of 2 entries meets {.=x}; .metadata.finalizers[0]: it is "other", want "x"`},

		{"when={all(.status.parents){Accepted,ResolvedRefs!=False}}", fmt.Sprintf(parents, "Accepted=True@2"), "holds"},
		{"when={all(.status.parents){Accepted}}", fmt.Sprintf(parents, "Accepted=False(NoListener)"), "pending: .status.parents[1 api]: Accepted is False (NoListener), want True"},
		{"when={all(.status.parents){Accepted}}", fmt.Sprintf(parents, "Accepted=True@1"), "stale: the status is stale (generation 2, observed 1)"},
		{"when={any(.status.parents){Accepted}}", fmt.Sprintf(parents, "Accepted=True@1"), "holds"},
		{"when={all(.status.parents){Accepted}}", "{up: true, parents: []}", "pending: .status.parents has no entries, want all(.status.parents){Accepted}"},
		{"when={all(.status.nodes){.up}}", "{nodes: {b: {}, a: {up: true}, c: null}}", "pending: .status.nodes[b]: .up is unset, want it set (and 1 more of 3 entries)"},
		{"when={all(.status.nodes){.up}}", "{observedGeneration: 1, nodes: {a: {up: true}}}", "stale: the status is stale (generation 2, observed 1)"},

		{"when={any{A,all{B,C}}}", "{conditions: [B=True, C=True]}", "holds"},
		{"when={any{A,all{B,C}}}", "{conditions: [B=True]}", "pending: none of [A is absent, want True | C is absent, want True]"},
		{"when={any{A,B}}", "{conditions: [A=True@1, B=True@2]}", "holds"},
		{"when={any{A,B}}", "{conditions: [A=True@1, B=False@2]}", "stale: the status is stale (generation 2, observed 1)"},
		{"when={A,B}", "{conditions: [A=True@1, B=False@2]}", "pending: B is False, want True"},
	} {
		obj := fromYAML(t, `{metadata: {generation: 2, labels: {app.kubernetes.io/name: db}, finalizers: [other, example.com/drain]}, spec: {zero: 0}, status: `+c.status+`}`)
		state, err := NewState(c.rule, reflect.TypeOf(obj))
		if err != nil {
			t.Fatal(err)
		}
		v := state.Judge(obj)
		names := map[verdict.Outcome]string{verdict.Holds: "holds", verdict.Pending: "pending: ", verdict.Undecided: "stale: ", verdict.Failed: "failed: "}
		if got := names[v.Outcome] + v.Reason; got != c.want {
			t.Errorf("%s on %s:\ngot  %s\nwant %s", c.rule, c.status, got, c.want)
		}
	}
}
