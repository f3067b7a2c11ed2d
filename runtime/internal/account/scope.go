package account

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
)

// Test says which traffic belongs to a test.
type Test struct {
	Start time.Time
	// Namespaces are all of the test's, or none if it did not say.
	Namespaces []string
	// Overlapped says that another test ran at the same time.
	Overlapped bool
}

// MayOwn reports whether a target is outside the namespaces of other tests.
func (t Test) MayOwn(target traffic.Target) bool {
	return len(t.Namespaces) == 0 || target.Home() == "" || slices.Contains(t.Namespaces, target.Home())
}

// owns takes what is in no namespace for the test's only if it can be no other's, or is named after the test's.
func (t Test) owns(e *traffic.Exchange) bool {
	if len(t.Namespaces) == 0 || e.Home() != "" || !t.Overlapped || e.Informer {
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
func (a *Account) selectExchanges() (earlier, during []*traffic.Exchange) {
	all := a.traffic.Exchanges
	first, _ := slices.BinarySearchFunc(all, a.test.Start, func(e *traffic.Exchange, start time.Time) int { return e.Start.Compare(start) })
	earlier = all[:first]
	// Nothing deletes a namespace's content on envtest, so controllers go on with what earlier tests left.
	leftBehind := namespacesUsedByTests(earlier).Difference(namespacesUsedByTests(all[first:]))
	leftBehind.Delete(a.test.Namespaces...)
	var unattributed, elsewhere int
	for _, e := range all[first:] {
		switch {
		case !a.test.MayOwn(e.Target):
		case !a.test.owns(e):
			unattributed++
		case leftBehind.Has(e.Namespace):
			elsewhere++
		default:
			during = append(during, e)
		}
	}
	if unattributed > 0 {
		a.note("left out: %s in no namespace, which may be another test's", counted(unattributed, "request"))
	}
	if elsewhere > 0 {
		a.note("left out: %s in namespaces that only earlier tests used", counted(elsewhere, "request"))
	}
	return earlier, during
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
	if a.test.Overlapped && len(a.test.Namespaces) == 0 {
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
	undecoded := filter(a.calls, func(c *call) bool { return c.undecoded != nil && !a.isPolled(c) })
	for _, group := range groupBy(undecoded, func(c *call) bool { return errors.Is(c.undecoded, traffic.ErrTooLarge) }) {
		c := last(group)
		a.note("%s, %s: %s: %s", c.Actor, times(len(group)), a.describeRequest(c), c.describeUndecoded())
	}
}
