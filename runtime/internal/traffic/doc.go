// Package traffic keeps what passes through a rest.Config, for package journal.
//
// A round tripper (transport.go) notes each request (request.go) and who made it (caller.go), and copies the
// answer as the client reads it. A log (log.go) holds the copies within a limit. Nothing is decoded
// (body.go) until a test has failed.
package traffic
