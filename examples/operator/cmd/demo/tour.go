package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/report"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"

	dbv1 "example.com/operator/api/v1"
	"example.com/operator/test/waiters"
)

const namespace = "shop"

// shop is the namespace in which the tour takes place.
type shop struct {
	client    client.Client
	await     *waiters.Await
	databases waiter.Client[*dbv1.DatabaseList]
	observer  *waiter.Observer[*dbv1.Database]
}

func tour(ctx context.Context, c client.WithWatch, timeline string) error {
	if err := c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}); err != nil {
		return err
	}
	databases := waiters.DatabaseClient(c, namespace)
	observer, err := waiters.ObserveDatabase(ctx, databases, waiter.Selector{}, waiter.Options{})
	if err != nil {
		return err
	}
	s := shop{client: c, await: waiters.NewAwait(c, waiter.Options{}), databases: databases, observer: observer}
	for _, step := range []func(context.Context) error{s.wait, s.listEvents, s.collect, s.failToWait, s.remove} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return s.saveTimeline(ctx, timeline)
}

func (s shop) wait(ctx context.Context) error {
	heading("WaitForDatabaseRolledOut: wait for a state declared on the type")
	if err := s.create(ctx, "orders", 3); err != nil {
		return err
	}
	db, err := waiters.WaitForDatabaseRolledOut(ctx, s.databases, "orders", waiter.Options{})
	if err != nil {
		return err
	}
	fmt.Printf("%s has %d members up at %s\n", db.Name, db.Status.ReadyMembers, db.Status.Endpoint)
	return nil
}

func (s shop) listEvents(ctx context.Context) error {
	heading("ObserveDatabase: every version it went through")
	if _, err := s.observer.Await(ctx, waiters.DatabaseIsRolledOut); err != nil {
		return err
	}
	for _, event := range s.observer.Events() {
		fmt.Printf("%-8s  %s  members=%d/%d", event.Action, event.Obj.Name, event.Obj.Status.ReadyMembers, event.Obj.Spec.Members)
		for _, condition := range event.Obj.Status.Conditions {
			fmt.Printf("  %s=%s", condition.Type, condition.Status)
		}
		fmt.Println()
	}
	return nil
}

func (s shop) collect(ctx context.Context) (err error) {
	heading("CollectDatabase: the live status of many")
	if err := errors.Join(s.create(ctx, "carts", 2), s.create(ctx, "search", 4), s.create(ctx, "users", 5)); err != nil {
		return err
	}
	progress := report.NewProgress(os.Stdout)
	defer func() { err = errors.Join(err, progress.Close()) }()
	collector := waiter.NewCollector(ctx, waiter.CollectorOptions{OnChange: progress.Update})
	defer collector.Stop()
	if err := waiters.CollectDatabase(collector, s.databases, waiter.Selector{}, waiter.Options{}, waiters.DatabaseIsRolledOut); err != nil {
		return err
	}
	return collector.Wait(ctx)
}

func (s shop) failToWait(ctx context.Context) error {
	heading("Await: a wait that fails on purpose, and names the root causes: 11 members, with room for 5")
	if err := s.create(ctx, "analytics", 11); err != nil {
		return err
	}
	if err := s.stageStuckMembers(ctx, "analytics"); err != nil {
		return err
	}
	err := s.database("analytics").Within(5*time.Second).Until(ctx, waiters.DatabaseIsRolledOut)
	if !errors.Is(err, context.DeadlineExceeded) {
		return errors.Join(errors.New("the wait did not time out"), err)
	}
	fmt.Println(err)
	return nil
}

func (s shop) remove(ctx context.Context) error {
	heading("Await: delete one, and wait until it is gone")
	if err := s.database("carts").Delete(ctx); err != nil {
		return err
	}
	fmt.Println("carts is gone")
	return nil
}

func (s shop) saveTimeline(ctx context.Context, path string) error {
	heading("A timeline of all that, to open in a browser")
	if _, err := s.observer.Stop(ctx); err != nil {
		return err
	}
	var page bytes.Buffer
	if err := report.NewTimeline(s.observer).WriteHTML(&page); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path, page.Bytes(), 0o644); err != nil {
		return err
	}
	fmt.Println(path)
	return nil
}

func (s shop) database(name string) waiters.ObjectAwait[*dbv1.Database] {
	return s.await.DatabaseAt(client.ObjectKey{Namespace: namespace, Name: name})
}

func (s shop) create(ctx context.Context, name string, members int32) error {
	return s.client.Create(ctx, &dbv1.Database{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       dbv1.DatabaseSpec{Members: members},
	})
}
