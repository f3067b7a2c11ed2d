// Package stream is the list and watch loop that every helper runs on. It turns a client,
// whatever it can do and however it fails, into an ordered series of Changes to the objects
// that a Filter selects.
//
// It does the job of client-go's Reflector and DeltaFIFO. The Reflector cannot be used, because
// it only logs errors and relists without saying that events were lost. RetryWatcher cannot
// either: it refuses fake clients and stops at a 410.
//
// # Parts
//
// A Stream is a loop over five parts, none of which refers back to it:
//
//   - The reader makes the requests (reader.go).
//   - The store holds the objects as last delivered, and compares them with a list (store.go).
//   - The position is the resourceVersion to watch from, or the reason why there is none
//     (position.go).
//   - The retry state decides what follows a failure, and remembers which verbs the server has
//     refused (retry.go, with the kinds of error in errors.go).
//   - The catch-up works out when every write before a call of CatchUp has been delivered
//     (catchup*.go, barrier.go, replay.go).
//
// All of it runs on the goroutine that calls Run, and stands still while the consumer handles a Change.
// Config.RunAhead (ahead.go) is for a consumer that is too slow for that. Each call of the client gets a
// goroutine of its own, since some clients outlast their context.
//
// # States
//
// Stream.step picks one of four states each time round the loop.
//
// Listing (relist.go) is where a stream starts, and where it returns when it has no
// resourceVersion to watch from. It makes a consistent List, delivers the difference from the
// store and then Listed, and goes on to watching. Two cheaper requests can stand in for the List:
// a Get at the start, if one name is selected, and a streaming list (streaminglist.go), if the
// client's rate limiter would hold up the read (ratelimit.go).
//
// Watching (watch.go) delivers Watching, and then each event (event.go). A watch that closes or
// stalls is reopened from the last resourceVersion seen, and nothing is lost. A 410, a 404 or a
// third decoding failure in a row causes a relist. That begins with a Gap, unless the one selected
// object is unchanged. A fake client cannot watch from a resourceVersion, so its watch is merged
// with a second list (fake.go). A client that watches the server but reads a cache is made to read the
// server too (cached.go).
//
// Polling (poll.go) replaces both if the client has no Watch, or the server answers 403 or 405
// to a list or a watch. It delivers Polling, and then reads the selection at an interval. If
// Config.MustWatch forbids that, or no verb is left to read with, Run returns an error. With
// Config.RetryForbidden, a 403 instead makes the stream start over with every verb.
//
// Following an informer (informer.go) replaces all three if the source has one. The informer's
// initial objects are the list, and its notifications are the events.
//
// In any state, a transient failure is delivered as Retrying and followed by a backoff. A permanent
// one ends Run.
//
// # Promises
//
//   - The changes to one name come in order, and alternate properly: Added, any number of
//     Modified, Deleted. An object replaced under its name is Deleted and Added, told apart by UID.
//     An object that leaves the selection is Deleted.
//   - After Listed, and after an object change that is not Partial, the objects delivered so far
//     are the whole selection as it was at one moment. After a Partial change they may be a
//     mixture that never existed. No read uses resourceVersion=0.
//   - If events may have been lost, a Gap comes before the changes that make up for them.
//   - CaughtUp comes only after a read that began after the call of CatchUp, once everything in
//     that read has been delivered. At depth History, so has every event from before that read.
//     Catching up never closes a watch that may still have something to deliver.
//   - When Run returns, its watch, its event handler and its goroutines are gone, apart from a call
//     of the client that ignores its context.
//
// # What it cannot know
//
//   - What happened between two reads with no watch to join them. It sees only the net difference.
//     That is no Gap between two polls that succeed on time, or between the reads that start a stream.
//   - Whether an object was deleted or only left the selection. Servers send the same event.
//   - How stale an informer or a cached client is. With those, a "consistent" read is only as
//     recent as the cache.
//   - Whether a server that has ended a replay without an event was idle, or too busy to send one
//     for the whole of it. A server that has been slow gets a longer replay.
//   - Whether a replay was ended by the server, or cut with events undelivered just when it was due to end.
//   - Whether a quiet watch is idle or dead, until it outlasts the timeout given to the server.
//   - Whether a 404 for the resource means that its objects are gone. Known objects are kept.
package stream
