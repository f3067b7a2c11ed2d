package account

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
)

// Test says which traffic belongs to a test.
type Test struct {
	// LastPassing is when it was last known not to have failed.
	Start, LastPassing time.Time
	// Namespaces are all of the test's, or none if it did not say.
	Namespaces []string
	// overlapped says that other tests ran at the same time. others has their namespaces.
	overlapped bool
	others     []string
}

// Overlap notes that another test runs at the same time.
func (t *Test) Overlap(other Test) {
	t.overlapped = true
	t.others = append(t.others, other.Namespaces...)
}

// MayOwn reports whether a target is outside the namespaces of other tests.
func (t Test) MayOwn(target traffic.Target) bool {
	return len(t.Namespaces) == 0 || target.Home() == "" || slices.Contains(t.Namespaces, target.Home())
}

// owns takes what is in no namespace for the test's only if it can be no other's, or is named after the test's.
func (t Test) owns(e *traffic.Exchange) bool {
	if len(t.Namespaces) == 0 || e.Home() != "" || !t.overlapped || e.Informer {
		return t.MayOwn(e.Target)
	}
	names := text.Join(" ", e.Name, e.Labels, e.Fields)
	if e.Verb == traffic.Create {
		names += string(e.Sent.Bytes())
	}
	return slices.ContainsFunc(t.Namespaces, func(namespace string) bool { return hasName(names, namespace) })
}

// hasName does not find "test-1" in "test-12".
func hasName(s, name string) bool {
	for _, rest := range strings.Split(s, name)[1:] {
		if rest == "" || !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789", rune(rest[0])) {
			return true
		}
	}
	return false
}

// selectExchanges splits the traffic at the test's start, and leaves out that of other tests.
func (a *Account) selectExchanges(d *decoder) (earlier, during []*traffic.Exchange) {
	all := a.traffic.Exchanges
	first, _ := slices.BinarySearchFunc(all, a.test.Start, func(e *traffic.Exchange, start time.Time) int { return e.Start.Compare(start) })
	earlier = all[:first]
	// Nothing deletes a namespace's content on envtest, so controllers go on with what earlier tests left.
	inUse := namespacesUsedByTests(all[first:])
	leftBehind := namespacesUsedByTests(earlier).Difference(inUse).Delete(a.test.Namespaces...)
	var unattributed int
	var unclaimed []*traffic.Exchange
	for _, e := range all[first:] {
		switch {
		case a.test.owns(e) && !leftBehind.Has(e.Namespace):
			during = append(during, e)
			continue
		case e.Home() == "":
			unattributed++
		case !slices.Contains(a.test.others, e.Home()) && (!a.test.overlapped || !inUse.Has(e.Home())):
			unclaimed = append(unclaimed, e)
		}
		a.outside = append(a.outside, e)
	}
	if unattributed > 0 {
		a.note("left out: %s in no namespace, which may be another test's", counted(unattributed, "request"))
	}
	a.keepNewRefusals(d, earlier, unclaimed)
	return earlier, during
}

// keepNewRefusals is for namespaces that are no running test's, such as the operator's own. A refusal there
// may be this test's doing, unless it was being repeated before the test began.
func (a *Account) keepNewRefusals(d *decoder, earlier, unclaimed []*traffic.Exchange) {
	const limit = 100
	isRefused := func(e *traffic.Exchange) bool {
		return e.Verb.Writes() && !e.IsEvent() && e.Code >= http.StatusBadRequest && e.Code != http.StatusNotFound && e.Code != http.StatusConflict
	}
	identify := func(e *traffic.Exchange) string { return e.Actor + e.Namespace + string(e.Answer.Bytes()) }
	old := sets.New[string]()
	for _, e := range filter(earlier, isRefused) {
		old.Insert(identify(e))
	}
	refused := filter(unclaimed, isRefused)
	fresh := filter(refused, func(e *traffic.Exchange) bool { return !old.Has(identify(e)) })
	for _, e := range fresh[max(len(fresh)-limit, 0):] {
		if c := d.decode(newCall(e)); !apierrors.HasStatusCause(&apierrors.StatusError{ErrStatus: *c.refusal}, corev1.NamespaceTerminatingCause) {
			a.refusedOutside = append(a.refusedOutside, c)
		}
	}
	requests := counted(len(unclaimed)-len(a.refusedOutside), "request")
	if untold := len(refused) - len(a.refusedOutside); untold > 0 {
		a.note("left out: %s outside this test's namespaces, %d of them refused", requests, untold)
	} else if len(unclaimed) > len(a.refusedOutside) {
		a.note("left out: %s outside this test's namespaces", requests)
	}
}

func namespacesUsedByTests(exchanges []*traffic.Exchange) sets.Set[string] {
	namespaces := sets.New[string]()
	for _, e := range exchanges {
		if e.Actor == traffic.Test && e.Namespace != "" {
			namespaces.Insert(e.Namespace)
		}
	}
	return namespaces
}

// namespaces returns those of the test, starting with the one that it used last.
func (a *Account) namespaces() []string {
	var byTest, byOthers []string
	for _, c := range slices.Backward(a.calls) {
		list := &byOthers
		if c.Actor == traffic.Test {
			list = &byTest
		}
		if c.Namespace != "" && !slices.Contains(*list, c.Namespace) {
			*list = append(*list, c.Namespace)
		}
	}
	var namespaces []string
	for _, namespace := range slices.Concat(byTest, a.test.Namespaces, byOthers) {
		if !slices.Contains(namespaces, namespace) {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}

func (a *Account) note(format string, args ...any) {
	a.notes = append(a.notes, fmt.Sprintf(format, args...))
}

func (a *Account) noteWhatIsMissing() {
	if a.test.overlapped && len(a.test.Namespaces) == 0 {
		a.note("other tests ran at the same time, and their requests are mixed in; give ReportOnFailure this test's namespaces")
	}
	var dropped []string
	if from := a.traffic.WritesFrom; from.After(a.test.Start) {
		dropped = append(dropped, "writes before "+a.offset(from))
	}
	if from := a.traffic.ReadsFrom; from.After(a.test.Start) {
		dropped = append(dropped, "reads before "+a.offset(from))
	}
	if dropped != nil {
		a.note("dropped to stay within the limit on memory: %s", strings.Join(dropped, " and "))
	}
	if skipped := len(filter(a.calls, (*call).wasSkipped)); skipped > 0 {
		a.note("left out: %s, to save time", counted(skipped, "earlier read"))
	}
	if a.deletedSince != nil {
		a.note("deleted since last seen, perhaps by clean-up: %s", text.List(a.deletedSince, ", ", detailRoom, 0))
	}
	undecoded := filter(a.calls, func(c *call) bool { return c.undecoded != nil && !c.wasSkipped() && !a.isPolled(c) })
	for _, group := range groupBy(undecoded, func(c *call) bool { return errors.Is(c.undecoded, traffic.ErrTooLarge) }) {
		c := last(group)
		a.note("%s, %s: %s: %s", c.Actor, times(len(group)), a.describeRequest(c), c.describeUndecoded())
	}
}
