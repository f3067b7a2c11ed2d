package waiter

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
)

// guard looks after the goroutines on which one collector or subscription calls users' code.
type guard struct{ goroutines sync.Map }

// run calls f. A panic there would end the process, and t.FailNow would go unnoticed, so either is
// passed to abort.
func (g *guard) run(f func(), abort func(error)) {
	id, returned := goroutineID(), false
	g.goroutines.Store(id, true)
	defer g.goroutines.Delete(id)
	defer func() {
		switch value := recover(); {
		case value != nil:
			abort(fmt.Errorf("a callback panicked: %v\n%s", value, debug.Stack()))
		case !returned:
			abort(errors.New("a callback ended its goroutine, as t.FailNow does; return an error instead"))
		}
	}()
	f()
	returned = true
}

// inside reports whether the caller is running under this guard. Stop and Wait normally wait for
// callbacks to return, and have no argument that could tell them when that means waiting for themselves.
func (g *guard) inside() bool {
	_, inside := g.goroutines.Load(goroutineID())
	return inside
}

// goroutineID is the start of a stack trace, such as "goroutine 7 ".
func goroutineID() string {
	var trace [32]byte
	id, _, _ := strings.Cut(string(trace[:runtime.Stack(trace[:], false)]), "[")
	return id
}
