// Package waiter waits for, observes and tracks Kubernetes objects. It is the runtime of the helpers
// that waiter-gen generates, and can be used on its own with any typed or dynamic client.
//
// # Where to start
//
// With a controller-runtime client, generate the Await type, with waiter-gen --init. [ObjectHandle] and
// [ListHandle] state the contracts of its methods, and have examples.
//
// With any other client, call a generated helper or its generic form, which states the contract:
//
//	WaitForPodState     WaitForObjectState     a named object reaches a state
//	WaitForPodReady     WaitForObjectReady     a named object is ready
//	WaitForPodDeleted   WaitForObjectDeleted   a named object is gone
//	WaitForPodList      WaitForObjectList      a set reaches a count
//	EnsurePodState      EnsureObjectState      a state lasts
//	                    EnsureObjectList       a count lasts
//	ObservePod          ObserveObject          record what happens
//	HandlePodEvents     HandleObjectEvents     call back on each change
//	CollectPod          CollectObject          track the status of many
//
// # Conditions
//
// A [Condition] is a plain function. [ObjectIsReady], [ObjectHasCondition] and their kin suit any kind.
// [Not] and [AnyOf] combine conditions, and [Match] and [Assert] make them of matchers and assertions.
//
// # Time and failure
//
// Time limits come from the context or [Options].Timeout. Every helper reads consistently, and resumes
// and retries by itself. A wait that fails returns an [*Error] that says why. Bad arguments are an error
// before any request.
//
// The package logs transitions to the context's logr logger at verbosity 4, and is otherwise
// silent. Given a Ginkgo spec's context, a running wait shows in progress reports.
//
// # For generated code
//
// You need not call [Kind], [Reader], [Awaiter], or anything else whose comment says that it is for
// generated code.
package waiter
