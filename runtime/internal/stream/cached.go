package stream

import (
	"context"
	"net/http/httptrace"
	"sync/atomic"
)

// A controller-runtime client that can watch, and whose reads reach no server, is either a fake or
// NewWithWatch with a cache. A fake's answer is the truth. A cache's may be older than the caller's last
// write, and has no resourceVersion to watch from. Only the watch tells the two apart.

// mayBeCached reports whether a read must not be believed until that is known.
func (s *Stream) mayBeCached(snap snapshot) bool {
	return s.config.Source.LeaveCache != nil && !snap.remote && !s.isFake && !s.retry.cachedReads
}

// lookPastCache finds out whether snap is a fake's, and then follows the fake's watch.
func (s *Stream) lookPastCache(ctx context.Context, snap snapshot) error {
	if s.leftCache { // It caches unstructured objects too, which leaves streaming lists.
		s.retry.cachedReads = true
		return nil
	}
	probe, cancel := context.WithCancel(ctx)
	defer cancel()
	var isReal atomic.Bool
	w, err := s.reader.watch(httptrace.WithClientTrace(probe, &httptrace.ClientTrace{GetConn: func(string) {
		isReal.Store(true)
		cancel()
	}}), s.config.Filter.options, s.config.StallTimeout)
	if err == nil {
		defer w.Stop()
	}
	if isReal.Load() {
		s.config.Source.LeaveCache()
		s.leftCache = true
		return nil
	}
	s.isFake = true
	if err != nil {
		s.syncTo(snap)
		return err
	}
	return s.followWithoutResourceVersion(ctx, w.Interface, &snap)
}
