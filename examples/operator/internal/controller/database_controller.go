// Package controller reconciles Databases.
package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	dbv1 "example.com/operator/api/v1"
)

// MaxMembers is how many members one Database has room for.
const MaxMembers = 5

var supportedVersions = []string{"16", "17"}

// DatabaseReconciler brings a Database's members up one at a time. The members
// are only counted, so that the example needs no nodes.
type DatabaseReconciler struct {
	Client client.Client
	// JoinTime is how long a member takes to come up.
	JoinTime time.Duration
}

// SetupWithManager registers the reconciler.
func (r *DatabaseReconciler) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).
		For(&dbv1.Database{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(r)
}

// Reconcile takes one step towards the spec and reports it in the status.
func (r *DatabaseReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	db := &dbv1.Database{}
	if err := r.Client.Get(ctx, request.NamespacedName, db); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	joining := advance(db)
	reportAvailability(db)
	db.Status.ObservedGeneration = db.Generation
	if err := r.Client.Status().Update(ctx, db); err != nil || !joining {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return ctrl.Result{RequeueAfter: r.JoinTime}, nil
}

// advance reports whether another member is on its way.
func advance(db *dbv1.Database) (joining bool) {
	if !slices.Contains(supportedVersions, db.Spec.Version) {
		message := fmt.Sprintf("version %q is not one of %q", db.Spec.Version, supportedVersions)
		setCondition(db, dbv1.Progressing, metav1.ConditionFalse, "Halted", "")
		setCondition(db, dbv1.Degraded, metav1.ConditionTrue, "UnsupportedVersion", message)
		return false
	}
	if db.Status.ObservedGeneration == db.Generation {
		db.Status.ReadyMembers++
	}
	db.Status.ReadyMembers = min(db.Status.ReadyMembers, db.Spec.Members, MaxMembers)

	switch db.Status.ReadyMembers {
	case db.Spec.Members:
		setCondition(db, dbv1.Progressing, metav1.ConditionFalse, "Complete", "")
	case MaxMembers:
		setCondition(db, dbv1.Progressing, metav1.ConditionTrue, "WaitingForCapacity", fmt.Sprintf("room for only %d members", MaxMembers))
	default:
		joining = true
		setCondition(db, dbv1.Progressing, metav1.ConditionTrue, "ScalingUp", fmt.Sprintf("member %d is joining", db.Status.ReadyMembers+1))
	}
	setCondition(db, dbv1.Degraded, metav1.ConditionFalse, "AsExpected", "")
	return joining
}

func reportAvailability(db *dbv1.Database) {
	message := fmt.Sprintf("%d of %d members up", db.Status.ReadyMembers, db.Spec.Members)
	if db.Status.ReadyMembers <= db.Spec.Members/2 {
		db.Status.Endpoint = ""
		setCondition(db, dbv1.Available, metav1.ConditionFalse, "NoQuorum", message)
		return
	}
	db.Status.Endpoint = fmt.Sprintf("%s.%s.svc:5432", db.Name, db.Namespace)
	setCondition(db, dbv1.Available, metav1.ConditionTrue, "Quorum", message)
}

func setCondition(db *dbv1.Database, conditionType string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&db.Status.Conditions, metav1.Condition{
		Type: conditionType, Status: status, Reason: reason, Message: message, ObservedGeneration: db.Generation,
	})
}
