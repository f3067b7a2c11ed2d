package stream

import (
	"cmp"
	"context"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/source"
)

// clearly is how long a call must have gone on before anything is concluded from its silence.
const clearly = 100 * time.Millisecond

// request follows one call of a client through httptrace. That tells a real client from a fake or a
// cache, however it is wrapped, and shows responses that the client keeps to itself.
type request struct {
	began, deadline time.Time
	sent            atomic.Bool
	responses       atomic.Int32
	firstResponse   atomic.Pointer[time.Time]
}

// begin returns the context for a call of the client.
func (r *reader) begin(ctx context.Context) (context.Context, *request) {
	call := &request{began: time.Now()}
	call.deadline, _ = ctx.Deadline()
	r.unfinished.Store(call)
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { call.sent.Store(true) },
		GotFirstResponseByte: func() {
			now := time.Now()
			call.firstResponse.CompareAndSwap(nil, &now)
			call.responses.Add(1)
		},
	}), call
}

// finish forgets a call, unless it was cut short by the end of ctx: the error that follows will ask about it.
func (r *reader) finish(ctx context.Context, call *request, err error) {
	cutShort := ctx.Err() != nil || isPast(ctx)
	if err == nil || !cutShort || source.FailedInBody(err) {
		r.unfinished.CompareAndSwap(call, nil)
	}
}

// isPast covers the moment between a deadline and the timer that reports it.
func isPast(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ok && !time.Now().Before(deadline)
}

func (call *request) wasAnswered() bool { return call.firstResponse.Load() != nil }

// wasAnsweredEarly reports whether the client had time to return a response. One that arrives just at
// the deadline is lost whatever it says.
func (call *request) wasAnsweredEarly() bool {
	first := call.firstResponse.Load()
	end := time.Now()
	if cmp.Or(call.deadline, end).Before(end) {
		end = call.deadline
	}
	return first != nil && end.Sub(*first) >= clearly
}

// HiddenRefusal returns an error if the server has answered the call that is under way, or that the end
// of the stream cut short, and the client has not passed the answer on. Any goroutine may call it.
func (s *Stream) HiddenRefusal() error {
	switch call := s.reader.unfinished.Load(); {
	case call == nil, !call.wasAnsweredEarly():
		return nil
	case call.responses.Load() > 1:
		return errToldToRetry
	default:
		return errAnswerWithheld
	}
}

// IsHeldInClient reports whether that call has taken long without reaching the network, as on a cache
// whose informer cannot sync. Any goroutine may call it.
func (s *Stream) IsHeldInClient() bool {
	call := s.reader.unfinished.Load()
	return call != nil && !call.sent.Load() && time.Since(call.began) >= clearly
}
