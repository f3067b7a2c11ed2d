package account

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
)

// ReadTimeout bounds all that is asked of the server after a failure.
const ReadTimeout = 2 * time.Second

// Account is what happened in one test.
type Account struct {
	test Test
	// traffic is the log at the moment of failure.
	traffic traffic.Snapshot
	secrets *secrets
	// kinds has those that a body or discovery has told.
	kinds map[schema.GroupResource]string
	// ours has the field managers whose writes pass through the journal.
	ours sets.Set[string]
	// home is the namespace that goes without saying.
	home string

	calls []*call
	// outside has the exchanges during the test that are not its own. refusedOutside are those of them that it may have caused.
	outside        []*traffic.Exchange
	refusedOutside []*call
	surveyed       []*call
	// deletedSince names what the survey found deleted, and the traffic does not account for.
	deletedSince []string

	polls []*poll
	lives []*life
	byUID map[types.UID]*life
	// born has when the objects that are new in this test were created.
	born map[types.UID]time.Time
	// lastMissed has when a read last found no object of a name.
	lastMissed map[nameKey]time.Time
	changes    []change
	causes     []rootCause
	// unread is what could not be read after the failure. notes are the other limits of this account.
	unread string
	notes  []string
}

// New gathers what happened up to the snapshot. It reads from the server, so the test's clean-up
// should wait for it.
func New(test Test, log *traffic.Log, snapshot traffic.Snapshot) *Account {
	a := &Account{
		test: test, traffic: snapshot, secrets: secretsIn(snapshot),
		kinds: map[schema.GroupResource]string{}, ours: sets.New[string](),
		born: map[types.UID]time.Time{}, lastMissed: map[nameKey]time.Time{},
	}
	for _, e := range snapshot.Exchanges {
		if e.Verb.Writes() {
			a.ours.Insert(e.Manager)
		}
	}
	d := newDecoder(a)
	earlier, during := a.selectExchanges(d)
	for _, e := range during {
		a.calls = append(a.calls, newCall(e))
	}
	if namespaces := a.namespaces(); len(namespaces) > 0 {
		a.home = namespaces[0]
	}
	a.polls = lastPolls(a.calls)
	d.decodeCalls()
	a.polls = filter(a.polls, a.mayHaveFailed)
	a.cutCleanUp()
	baselines := d.baselines(earlier, during)

	ctx, cancel := context.WithTimeout(context.Background(), ReadTimeout)
	defer cancel()
	s := a.newSurvey(ctx, d)
	defer s.close()
	a.surveyed = s.run()
	relevant := a.relevant(a.surveyed, log.Snapshot())
	a.lives, a.byUID = livesOf(slices.Concat(a.calls, relevant), baselines)
	a.setAsideDeletions(relevant)
	a.causes = s.rootCauses(a.subjects())
	a.unread = s.unread()
	return a
}

// Conclude does the work that needs no server. Call it once, before [Account.Report] or [Account.Save].
func (a *Account) Conclude() {
	a.changes = slices.Concat(a.objectChanges(), a.events(a.surveyed))
	slices.SortStableFunc(a.changes, func(x, y change) int { return x.at.Compare(y.at) })
	a.noteWhatIsMissing()
}

// kindOf falls back on the resource's name, for one that the server has never had an object of.
func (a *Account) kindOf(resource schema.GroupVersionResource) string {
	key := resource.GroupResource()
	if a.kinds[key] == "" {
		for kind := range scheme.Scheme.KnownTypes(resource.GroupVersion()) {
			if guess, _ := meta.UnsafeGuessKindToResource(resource.GroupVersion().WithKind(kind)); guess == resource {
				a.kinds[key] = kind
			}
		}
	}
	if a.kinds[key] == "" {
		return key.String()
	}
	return a.kinds[key]
}

// nameOf names a target as briefly as it can be told from the others.
func (a *Account) nameOf(t traffic.Target) string {
	if t.Namespace == a.home {
		t.Namespace = ""
	}
	return a.fullNameOf(t)
}

func (a *Account) fullNameOf(t traffic.Target) string {
	name := a.kindOf(t.GroupVersionResource)
	switch {
	case t.Name != "":
		name += " " + text.Join("/", t.Namespace, t.Name)
	case t.Namespace != "":
		name += " list in " + t.Namespace
	default:
		name += " list"
	}
	if selector := text.Join(",", t.Labels, t.Fields); selector != "" {
		name += " (" + a.secrets.hide(selector) + ")"
	}
	if t.Subresource != "" {
		name = t.Subresource + " of " + name
	}
	return name
}

// offset writes a time as the distance from the test's start.
func (a *Account) offset(at time.Time) string {
	return fmt.Sprintf("+%.2fs", max(at.Sub(a.test.Start), 0).Seconds())
}

func describeDuration(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(100 * time.Millisecond).String()
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprintf("%d times", n)
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// groupBy returns the items with like keys together, in the order of each group's first.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, known := index[k]; !known {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

func last[T any](items []T) T { return items[len(items)-1] }

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// atMost cuts lines down to a number, the last of which then counts the rest.
func atMost(limit int, lines []string) []string {
	if len(lines) <= limit {
		return lines
	}
	indent := strings.Repeat(" ", len(lines[limit-1])-len(strings.TrimLeft(lines[limit-1], " ")))
	return append(lines[:limit-1:limit-1], fmt.Sprintf("%s… and %d more lines", indent, len(lines)-limit+1))
}
