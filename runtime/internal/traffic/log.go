package traffic

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"time"
	"unsafe"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
)

// Test is the name of the actor that is the test itself.
const Test = "test"

// The parts of the limit on memory that docs/journal.md states. Each has a shelf of its own, so that
// a long poll cannot push out the writes, nor a controller's loop the test's.
const (
	roomForReads      = 32 << 20
	roomForWrites     = 16 << 20
	roomForTestWrites = 8 << 20
	roomForSecrets    = 8 << 20

	// MaxBody is the size of the largest body that is kept.
	MaxBody = 8 << 20
)

// Exchange is a request and its answer. It does not change once it is in the log.
type Exchange struct {
	Request
	Actor string
	// Server is the config that the request went through.
	Server *rest.Config
	// Informer says that the request fills a cache.
	Informer bool
	// Shared says that a Reconcile has used the test's client, so that it may be any controller's.
	Shared bool
	// End is zero while the answer is outstanding, or the watch is open.
	Start, End time.Time
	// Code is the HTTP status, or zero if there is none. Err is why there is none, or why the body broke off.
	Code int
	Err  error
	// Sent is the body of a write.
	Sent, Answer Body
}

func (e *Exchange) size() int {
	const errorAndRounding = 256
	names := len(e.Group) + len(e.Resource) + len(e.Namespace) + len(e.Name) + len(e.Labels) + len(e.Fields) + len(e.Manager)
	return int(unsafe.Sizeof(*e)) + errorAndRounding + 2*names + e.Sent.Size() + e.Answer.Size()
}

// shelf drops its oldest exchanges to stay within its room.
type shelf struct {
	room, used int
	exchanges  []*Exchange
	// droppedUntil is when the last exchange that was dropped ended.
	droppedUntil time.Time
}

func (s *shelf) add(e *Exchange) (dropped []*Exchange) {
	s.exchanges = append(s.exchanges, e)
	for s.used += e.size(); s.used > s.room && len(s.exchanges) > 0; {
		oldest := s.exchanges[0]
		s.exchanges[0] = nil
		s.exchanges = s.exchanges[1:]
		s.used -= oldest.size()
		s.droppedUntil = oldest.End
		dropped = append(dropped, oldest)
	}
	return dropped
}

// Actor is what is known of a client apart from its exchanges.
type Actor struct {
	// Active says that it has made a request.
	Active bool
	// Cached has the resources for which it has started an informer.
	Cached sets.Set[schema.GroupResource]
}

// Log holds the latest exchanges. It is safe for concurrent use.
type Log struct {
	mu                        sync.Mutex
	reads, writes, testWrites shelf
	// secrets has each confidential body once more, so that its values stay known for longer. A Secret
	// that is polled is there once.
	secrets      shelf
	secretHashes sets.Set[uint64]
	seed         maphash.Seed
	// open has the writes that await an answer, and the test's watches.
	open   map[*Exchange]Exchange
	actors map[string]*Actor
}

// NewLog returns an empty log.
func NewLog() *Log {
	return &Log{
		reads: shelf{room: roomForReads}, writes: shelf{room: roomForWrites}, testWrites: shelf{room: roomForTestWrites},
		secrets: shelf{room: roomForSecrets}, secretHashes: sets.New[uint64](), seed: maphash.MakeSeed(),
		open: map[*Exchange]Exchange{}, actors: map[string]*Actor{},
	}
}

// Introduce makes an actor known before its first request.
func (l *Log) Introduce(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.actor(name)
}

func (l *Log) actor(name string) *Actor {
	if l.actors[name] == nil {
		l.actors[name] = &Actor{Cached: sets.New[schema.GroupResource]()}
	}
	return l.actors[name]
}

func (l *Log) hasCache(name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.actor(name).Cached) > 0
}

func (l *Log) begin(e *Exchange) {
	l.mu.Lock()
	defer l.mu.Unlock()
	actor := l.actor(e.Actor)
	actor.Active = true
	if e.Informer {
		actor.Cached.Insert(e.GroupResource())
	}
	if e.Verb.Writes() || e.isTestsOwn() {
		l.open[e] = *e
	}
}

// isTestsOwn reports whether the test itself asked, and not a cache on its behalf.
func (e *Exchange) isTestsOwn() bool { return e.Actor == Test && !e.Informer }

// Succeeded reports whether the server accepted the request.
func (e *Exchange) Succeeded() bool { return e.Code != 0 && e.Code < 400 }

// isWorthKeeping leaves out the steady noise of a controller that works.
func (e *Exchange) isWorthKeeping() bool {
	return e.isTestsOwn() || !e.Succeeded() || e.Verb.Writes() && !e.IsLease()
}

func (l *Log) end(e *Exchange) {
	e.End = time.Now()
	var hash uint64
	if e.HoldsSecret() {
		hash = l.hash(e)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.open, e)
	if e.HoldsSecret() && !l.secretHashes.Has(hash) {
		l.secretHashes.Insert(hash)
		for _, dropped := range l.secrets.add(e) {
			l.secretHashes.Delete(l.hash(dropped))
		}
	}
	switch {
	case !e.isWorthKeeping():
	case !e.Verb.Writes():
		l.reads.add(e)
	case e.Actor == Test:
		l.testWrites.add(e)
	default:
		l.writes.add(e)
	}
}

func (l *Log) hash(e *Exchange) uint64 {
	var h maphash.Hash
	h.SetSeed(l.seed)
	for _, piece := range slices.Concat(e.Sent.pieces, e.Answer.pieces) {
		_, _ = h.Write(piece)
	}
	return h.Sum64()
}

// Snapshot is a log at one moment.
type Snapshot struct {
	At time.Time
	// Exchanges are in the order in which they began.
	Exchanges []*Exchange
	// Secrets has exchanges with confidential bodies that Exchanges may lack.
	Secrets []*Exchange
	Actors  map[string]Actor
	// Reads and writes that ended before these times may have been dropped.
	ReadsFrom, WritesFrom time.Time
}

// Snapshot returns what the log holds now.
func (l *Log) Snapshot() Snapshot {
	l.mu.Lock()
	s := Snapshot{
		At:        time.Now(),
		Exchanges: slices.Concat(l.reads.exchanges, l.writes.exchanges, l.testWrites.exchanges),
		Secrets:   slices.Clone(l.secrets.exchanges),
		Actors:    map[string]Actor{},
		ReadsFrom: l.reads.droppedUntil, WritesFrom: l.writes.droppedUntil,
	}
	if l.testWrites.droppedUntil.After(s.WritesFrom) {
		s.WritesFrom = l.testWrites.droppedUntil
	}
	for e := range maps.Values(l.open) {
		s.Exchanges = append(s.Exchanges, &e)
	}
	for name, actor := range l.actors {
		s.Actors[name] = Actor{Active: actor.Active, Cached: actor.Cached.Clone()}
	}
	l.mu.Unlock()
	slices.SortStableFunc(s.Exchanges, func(a, b *Exchange) int { return cmp.Or(a.Start.Compare(b.Start), a.End.Compare(b.End)) })
	return s
}
