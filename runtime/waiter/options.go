package waiter

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	defaultPollInterval = 250 * time.Millisecond
	defaultStallTimeout = 30 * time.Second
	maxStallTimeout     = 24 * time.Hour // Far enough from overflow.
	defaultHistoryLimit = 100_000
)

// Options adjusts one call. The zero value suits most. An option that the call cannot honour is
// an error.
type Options struct {
	// Timeout bounds a wait, beside any deadline of its context. StableFor, or the period of an
	// Ensure, comes on top. For an observer it bounds the start, and each method but Follow.
	Timeout time.Duration
	// TolerateDelete lets a state wait outlive a deletion: the conditions also judge the deleted
	// object, and if they do not hold, the wait goes on. It makes an observer's Await, InOrder
	// and Never judge deleted objects too. In a collector, a row that was Current stays so when
	// its object is deleted, as a finished Job is by its TTL.
	TolerateDelete bool
	// UID ties a named wait to one incarnation of the object. If that is absent at the start, it
	// counts as deleted.
	UID types.UID
	// MinGeneration makes a state wait or Ensure pass over older copies of the object, which gives
	// read-your-writes through a cache.
	MinGeneration int64
	// IgnoreGeneration makes generated conditions take a status as it stands, even if it has not
	// caught up with metadata.generation. Conditions then get a copy, marked in metadata.selfLink.
	IgnoreGeneration bool
	// StableFor makes a state or list wait go on until it has held this long without a break.
	StableFor time.Duration
	// FailureGrace makes a failure end a wait only once it has lasted this long. Until then the
	// object is pending. It suits a failure that can heal, such as a Deployment's missed deadline.
	FailureGrace time.Duration
	// PollInterval is the pause between reads where there is no watch. The default is 250 ms.
	PollInterval time.Duration
	// RetryForbidden keeps trying when the server forbids every way to read, as it may while
	// roles are being set up.
	RetryForbidden bool
	// RequireServed makes a resource that is not served no proof of deletion, so that a misspelt plural
	// ends in a timeout that says so. Without it, a custom resource whose CRD is not installed has no objects.
	RequireServed bool
	// StallTimeout is how long a silent connection can go unnoticed: a read is abandoned after
	// this time, and a watch is renewed. The default is 30 s.
	StallTimeout time.Duration
	// HistoryLimit is the number of events that an observer keeps. Past it, the oldest are
	// dropped and the observer reports [ErrGap]. It also limits the events that wait for a handler,
	// which then gets the net change to each object. The default is 100,000.
	HistoryLimit int
	// Diagnose runs only when a wait has failed, with a context of its own that lasts two
	// seconds. The lines it returns are added to the error. See [WarningEvents], and package diagnose.
	Diagnose func(ctx context.Context, failure *Error) ([]string, error)
}

// Selector chooses among the objects that a client can see. An object must meet every part that
// is set, so the zero value selects all.
type Selector struct {
	// Names are values of metadata.name. A list that is empty but not nil is an error.
	Names []string
	// Labels is a label selector, such as "app=db,tier in (a,b)".
	Labels string
	// Fields is a field selector, such as "status.phase=Running".
	Fields string
}

func (s Selector) describe() string {
	var parts []string
	if len(s.Names) > 0 {
		parts = append(parts, "names "+strings.Join(s.Names, ","))
	}
	if s.Labels != "" {
		parts = append(parts, "labels "+s.Labels)
	}
	if s.Fields != "" {
		parts = append(parts, "fields "+s.Fields)
	}
	if parts == nil {
		return "all"
	}
	return strings.Join(parts, "; ")
}

func one(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// withTimeout is context.WithTimeout, but for no limit if timeout is zero.
func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}
