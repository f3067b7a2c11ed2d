package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// row is one piece of work, done by us, by our peers and by the least code that could do it.
type row struct {
	name  string
	needs fixture
	run   func(*bench, context.Context) ([]line, error)
}

type fixture int

const (
	aCluster fixture = iota
	aWorkspace
)

// The rows that time single requests come before those that fill the server.
var rows = []row{
	{"holds", aCluster, (*bench).alreadyHolds},
	{"wakeup", aCluster, (*bench).wakeUp},
	{"await", aCluster, (*bench).await},
	{"expiry", aCluster, (*bench).expiry},
	{"outage", aCluster, (*bench).outage},
	{"throttled", aCluster, (*bench).throttled},
	{"installer", aCluster, (*bench).installer},
	{"pending", aCluster, (*bench).pending},
	{"journal", aCluster, (*bench).journal},
	{"sets", aCluster, (*bench).sets},
	{"causes", aCluster, (*bench).causes},
	{"generate-api", aWorkspace, (*bench).generateAPI},
	{"generate-package", aWorkspace, (*bench).generatePackage},
	{"generate-scale", aWorkspace, (*bench).generateScale},
	{"output", aWorkspace, (*bench).output},
}

// size is how much work the rows do.
type size struct {
	// The cheaper and noisier a measurement, the more rounds it gets.
	manyRounds, someRounds, fewRounds int

	waits     int
	pollLimit time.Duration
	longWait  time.Duration
	// The Collect calls of an installer, and those of the run in which one object dips.
	manyCalls, dippingCalls int
	pods                    int // And then growth times as many.
	listedPods, journalled  int
	outageTime              time.Duration

	wholeAPI       string
	syntheticKinds int // And then growth times as many.
	compiledAPIs   []string
}

const growth = 10

var full = size{
	manyRounds: 75, someRounds: 9, fewRounds: 3,
	waits: 1000, pollLimit: 2 * time.Second, pods: 1000, outageTime: 2 * time.Second,
	listedPods: 5000, journalled: 100_000,
	manyCalls: 200, dippingCalls: 20, longWait: 10 * time.Second,
	wholeAPI: "k8s.io/api/...", syntheticKinds: 200,
	compiledAPIs: []string{appsAPI, "k8s.io/api/core/v1", "k8s.io/api/batch/v1", "k8s.io/api/networking/v1", "k8s.io/api/storage/v1"},
}

var tiny = size{
	manyRounds: 1, someRounds: 1, fewRounds: 1,
	waits: 12, pollLimit: time.Second, pods: 3, outageTime: 50 * time.Millisecond,
	listedPods: 3, journalled: 20,
	manyCalls: 3, dippingCalls: 2, longWait: 50 * time.Millisecond,
	wholeAPI: appsAPI, syntheticKinds: 2,
	compiledAPIs: []string{appsAPI},
}

func rowNames() []string {
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	return names
}

func chooseRows(list string) ([]row, error) {
	names := strings.Split(list, ",")
	for _, name := range names {
		if !slices.Contains(rowNames(), name) {
			return nil, fmt.Errorf("there is no row %q; choose among %s", name, strings.Join(rowNames(), ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !slices.Contains(names, r.name) }), nil
}
