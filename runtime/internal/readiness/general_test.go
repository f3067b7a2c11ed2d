package readiness

import (
	"strings"
	"testing"
)

func TestTheGeneralRuleDoesNotPassAgainstTheObjectsOwnWord(t *testing.T) {
	for conditions, want := range map[string]string{
		"Ready=True, Synced=True@2, Reconciled=True":             "ready",
		"Ready=True, Synced=False":                               "pending",
		"Ready=True, Synced=True@1":                              "pending",
		"Ready=True, Reconciled=Unknown":                         "pending",
		"Synced=True":                                            "pending",
		"Ready=True, Progressing=True":                           "ready",
		"Ready=True, Stalled=True":                               "failed",
		"Ready=true":                                             "ready",
		"ready=TRUE":                                             "ready",
		"ready=true, synced=false":                               "pending",
		"Ready=True, Stalled=true":                               "failed",
		"Ready=True, Degraded=True":                              "ready",
		"Ready=True, Healthy=False":                              "pending",
		"Ready=True@2, Healthy=False@1":                          "ready",
		"Ready=True, InvalidSpec=True":                           "pending",
		"Ready=True, Progressing=False(InvalidConfiguration)":    "pending",
		"Ready=True, Synced=True, AsyncOperation=False(Ongoing)": "pending",
		"Ready=True, Synced=True, AsyncOperation=True(Finished)": "ready",
		"Succeeded=False":                                        "pending",

		"Available=True, Progressing=False(AsExpected), Degraded=False": "ready",
		"Available=True, Progressing=False(NoErrors)":                   "ready",
		"Available=True, Progressing=True(NewReplicaSetAvailable)":      "ready",
		"Available=True, Progressing=True(ReplicaSetUpdated)":           "pending",
		"Available=True, Progressing=True":                              "pending",
		"Available=True, InvalidSpec=True":                              "pending",
		"Available=True, Progressing=False(InvalidConfiguration)":       "pending",
		"Available=True, Progressing=False(SecretNotFound)":             "pending",
		"Available=True, Progressing=False(NotFound)":                   "pending",
		"Available=True, Progressing=False(NotBlocked)":                 "ready",
		"Available=True@2, Degraded=False@1":                            "ready",
		"Available=True, Degraded=True":                                 "pending",
		"Available=True, Progressing=False(ProgressDeadlineExceeded)":   "pending",
		"Available=True, Progressing=False(RolloutAborted)":             "pending",
		"Available=True, Progressing=True(WaitingForReplicasAvailable)": "pending",
	} {
		obj := fromYAML(t, "{apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}, status: {conditions: ["+conditions+"]}}")
		if got := ReadyOfAnyKind(obj); outcomeName(got) != want || !strings.HasPrefix(got.Rule, "general: ") {
			t.Errorf("%s: got %s (%s) by %q, want %s", conditions, outcomeName(got), got.Reason, got.Rule, want)
		}
	}
}
