// Package waiters is for waiter-gen to fill.
package waiters

//go:generate go tool waiter-gen --kinds Pod k8s.io/api/core/v1
