// Package outputtest runs generated code. Its API has every shape of status that the generator reads.
package outputtest

//go:generate go run ../../../cmd/waiter-gen ./api/...

// +waiter:state:kind=Classic,name=Done,when={.status.phase=Done},failWhen={Failed}
