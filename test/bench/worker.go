package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
)

// workerVariable makes this program a worker: a process that holds one contender and nothing else,
// so that its CPU time and memory are that contender's. It reads a job, prints a sample once the
// contender is waiting, and prints another once it has finished.
const workerVariable = "WAITER_GEN_BENCH_WORKER"

type job struct {
	Task      string
	Namespace string
	// The contender is waiting once it has judged Objects and has Watches open.
	// It cannot have finished until it has judged Changes more.
	Objects, Watches, Changes int
	Stamp                     string

	Host          string
	CA, Cert, Key []byte
	Profiles      string
}

// task does a job, and calls judged for each version of an object that it looks at.
type task func(ctx context.Context, c *clients, j job, judged func()) error

var tasks = map[string]task{
	"pending-ours":    crowdOf(ourWait),
	"pending-until":   crowdOf(untilWithSync),
	"pending-bare":    crowdOf(bareWatch),
	"list":            ourList,
	"collector":       ourCollector,
	"collector-typed": ourTypedCollector,
	"collector-later": ourLaterCollector,
	"collector-busy":  ourCollectorOnABusyServer,
	"kstatus":         kstatusCollector,
	"list-bare":       bareListAndWatch,
}

func work(ctx context.Context, in io.Reader, out io.Writer) (err error) {
	var j job
	if err := json.NewDecoder(in).Decode(&j); err != nil {
		return fmt.Errorf("reading a job, since %s is set: %w", workerVariable, err)
	}
	ctx, cancel := context.WithTimeout(ctx, rowTimeout)
	defer cancel()
	c := newClients(&rest.Config{
		Host: j.Host, QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: j.CA, CertData: j.Cert, KeyData: j.Key},
	})
	// Connect first, or a crowd would dial once for each of its members.
	if err := c.core.RESTClient().Get().AbsPath("/version").Do(ctx).Error(); err != nil {
		return err
	}
	stopProfile, err := profile(j.Profiles, fmt.Sprint(j.Task, "-", j.Objects))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopProfile()) }()

	var judged atomic.Int64
	listed, ended := make(chan struct{}), make(chan error, 1)
	idle := footprint()
	cpu := -cpuTime()
	go func() {
		ended <- tasks[j.Task](ctx, c, j, func() {
			if judged.Add(1) == int64(j.Objects) {
				close(listed)
			}
		})
	}()
	select {
	case <-listed:
	case err := <-ended:
		return errors.Join(errors.New("the wait ended before the writes"), err)
	}
	if err := c.awaitWatches(ctx, j.Watches); err != nil {
		return err
	}

	cpu += cpuTime() // The collections that footprint forces are not the contender's.
	s := footprint()
	s.Memory, s.Goroutines = s.Memory-idle.Memory, s.Goroutines-idle.Goroutines
	cpu -= cpuTime()
	if err := json.NewEncoder(out).Encode(s); err != nil {
		return err
	}

	if err := <-ended; err != nil {
		return err
	}
	s.CPU, s.Watches = cpu+cpuTime(), count(c.watches.Load())
	if want := int64(j.Objects + j.Changes); judged.Load() < want {
		return fmt.Errorf("the wait ended after judging %d versions, want %d", judged.Load(), want)
	}
	return json.NewEncoder(out).Encode(s)
}

// footprint measures the goroutines, and the live heap and stacks.
func footprint() sample {
	runtime.GC()
	runtime.GC() // Pools take two collections to empty.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return sample{Memory: bytesUsed(stats.HeapAlloc + stats.StackInuse), Goroutines: count(runtime.NumGoroutine())}
}

func cpuTime() seconds {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // Fails only on a bad argument.
	return seconds(time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds())
}

// heat starts a worker for each task, one after another. Once all are waiting it calls write, so
// that all see the very same events. It adds their samples to those in into.
//
// The order changes from round to round, since the first to start shares the processors with a server
// that is still clearing up after the last writes.
func (b *bench) heat(ctx context.Context, j job, names []string, write func() error, into map[string][]sample) (err error) {
	config := b.cluster.plane.Config()
	j.Host, j.CA, j.Cert, j.Key, j.Profiles = config.Host, config.CAData, config.CertData, config.KeyData, b.profiles
	ctx, cancel := context.WithCancel(ctx)
	var workers errgroup.Group
	defer func() {
		if err != nil {
			cancel()
		}
		err = errors.Join(err, workers.Wait())
		cancel()
	}()

	first := len(into[names[0]]) % len(names)
	names = slices.Concat(names[first:], names[:first])
	var outputs []*json.Decoder
	for _, j.Task = range names {
		output, err := startWorker(ctx, &workers, j)
		if err != nil {
			return err
		}
		if err := output.Decode(&sample{}); err != nil {
			return fmt.Errorf("%s did not start waiting: %w", j.Task, err)
		}
		outputs = append(outputs, output)
	}
	if err := write(); err != nil {
		return err
	}
	for i, output := range outputs {
		var s sample
		if err := output.Decode(&s); err != nil {
			return fmt.Errorf("%s did not finish: %w", names[i], err)
		}
		into[names[i]] = append(into[names[i]], s)
	}
	return nil
}

func startWorker(ctx context.Context, workers *errgroup.Group, j job) (*json.Decoder, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	input, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	output, stdout := io.Pipe()
	context.AfterFunc(ctx, func() { output.CloseWithError(ctx.Err()) })
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, self)
	cmd.Env = append(os.Environ(), workerVariable+"=1")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), stdout, &stderr
	workers.Go(func() error {
		err := cmd.Run()
		if err != nil {
			err = fmt.Errorf("%w\n%s", err, &stderr)
		}
		stdout.CloseWithError(err)
		return err
	})
	return json.NewDecoder(output), nil
}
