// Command demo runs the operator on a control plane of its own and shows the
// generated helpers at work. Run it from the root of this module.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"example.com/operator/test/testenv"
)

func main() {
	timeline := flag.String("timeline", "_output/timeline.html", "where to write the timeline")
	flag.Parse()
	if err := run(*timeline); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(timeline string) (err error) {
	// Signals stay caught to the end, so that a second Ctrl-C cannot strand the servers.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Ignore(syscall.SIGPIPE)
	// Log lines would tear the live table.
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())

	heading("Starting etcd, kube-apiserver and the operator on loopback")
	env, err := testenv.Start("config/crd/bases", 500*time.Millisecond)
	if err != nil {
		return err
	}
	defer func() {
		heading("Stopping the control plane")
		err = errors.Join(err, env.Stop())
	}()

	limited, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	if err = tour(limited, env.Client, timeline); err == nil {
		err = failOrdinarily(limited, env)
	}
	if ctx.Err() == nil {
		return err
	}
	return context.Cause(ctx)
}

func heading(text string) {
	fmt.Printf("\n== %s\n", text)
}
