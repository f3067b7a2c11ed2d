package journal

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	dbv1 "github.com/waiter-gen/waiter-gen/test/internal/sampleapi/v1"
)

var (
	databaseVersion = schema.GroupVersion{Group: "example.com", Version: "v1"}
	scheme          = runtime.NewScheme()
)

func init() {
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	scheme.AddKnownTypes(databaseVersion, &dbv1.Database{}, &dbv1.DatabaseList{})
	metav1.AddToGroupVersion(scheme, databaseVersion)
}

// fault is a bug that is planted in the operator.
type fault string

const (
	noFault          fault = ""
	invalidChild     fault = "invalid child"
	failsAfterChange fault = "fails after a change of spec"
	miscounts        fault = "does not count one member"
	missingWatch     fault = "does not watch its StatefulSet"
	offByOne         fault = "scales to one too few"
	keepsFinalizer   fault = "keeps its finalizer"
	wrongStatusWrite fault = "writes the status without the subresource"
	fieldNotInCRD    fault = "writes a field that the CRD lacks"
	hotLoop          fault = "writes in a loop"
	staleWrite       fault = "always conflicts"
	onlyWarns        fault = "gives up with a Warning"
)

const finalizer = "example.com/backup"

// operator gives each Database a StatefulSet, and reports how many members are ready.
type operator struct {
	client.Client
	events events.EventRecorder
	fault  fault
}

// newOperator returns a manager for one namespace, which has not been started.
func newOperator(cfg *rest.Config, namespace string, f fault) (ctrl.Manager, error) {
	manager, err := ctrl.NewManager(cfg, ctrl.Options{
		Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"},
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return nil, err
	}
	o := &operator{Client: manager.GetClient(), events: manager.GetEventRecorder("database-controller"), fault: f}
	builder := ctrl.NewControllerManagedBy(manager).For(&dbv1.Database{})
	if f == missingWatch {
		o.Client, err = client.New(cfg, client.Options{Scheme: scheme})
	} else {
		builder = builder.Owns(&appsv1.StatefulSet{})
	}
	return manager, errors.Join(err, builder.Complete(o))
}

func (o *operator) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	db := &dbv1.Database{}
	if err := o.Get(ctx, request.NamespacedName, db); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	switch {
	case db.DeletionTimestamp != nil:
		if o.fault == keepsFinalizer || !controllerutil.RemoveFinalizer(db, finalizer) {
			return ctrl.Result{}, nil
		}
		return ctrl.Result{}, o.Update(ctx, db)
	case controllerutil.AddFinalizer(db, finalizer):
		return ctrl.Result{}, o.Update(ctx, db)
	case o.fault == failsAfterChange && db.Generation > 1:
		return ctrl.Result{}, errors.New("cannot reconcile")
	case o.fault == onlyWarns:
		o.events.Eventf(db, nil, corev1.EventTypeWarning, "NoLicence", "Check", "no licence for %d members", db.Spec.Members)
		return ctrl.Result{}, nil
	}
	members, err := o.ensureMembers(ctx, db)
	if err != nil {
		o.events.Eventf(db, nil, corev1.EventTypeWarning, "FailedCreate", "Create", "%v", err)
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, o.report(ctx, db, members.Status.ReadyReplicas)
}

func (o *operator) ensureMembers(ctx context.Context, db *dbv1.Database) (*appsv1.StatefulSet, error) {
	members := &appsv1.StatefulSet{}
	replicas := db.Spec.Members
	if o.fault == offByOne && db.Generation > 1 {
		replicas--
	}
	switch err := o.Get(ctx, client.ObjectKeyFromObject(db), members); {
	case apierrors.IsNotFound(err):
		members = newStatefulSet(db.Namespace, db.Name, replicas)
		if o.fault == invalidChild {
			members.Spec.Template.Labels = map[string]string{"app": "other"}
		}
		utilruntime.Must(ctrl.SetControllerReference(db, members, scheme))
		return members, client.IgnoreAlreadyExists(o.Create(ctx, members))
	case err != nil || *members.Spec.Replicas == replicas:
		return members, err
	}
	patch := client.MergeFrom(members.DeepCopy())
	members.Spec.Replicas = &replicas
	return members, o.Patch(ctx, members, patch)
}

func (o *operator) report(ctx context.Context, db *dbv1.Database, ready int32) error {
	if o.fault == miscounts && ready > 0 {
		ready--
	}
	available := metav1.Condition{Type: "Available", Status: metav1.ConditionTrue, Reason: "AllUp"}
	if ready != db.Spec.Members {
		available = metav1.Condition{Type: "Available", Status: metav1.ConditionFalse, Reason: "Starting", Message: fmt.Sprintf("%d of %d are up", ready, db.Spec.Members)}
	}
	if o.fault == hotLoop {
		available.Message = fmt.Sprint("checked at ", time.Now().UnixNano())
	}
	if !meta.SetStatusCondition(&db.Status.Conditions, available) && db.Status.ObservedGeneration == db.Generation {
		return nil
	}
	db.Status.ObservedGeneration = db.Generation
	db.Status.ReadyMembers = ready
	switch o.fault {
	case wrongStatusWrite:
		return o.Update(ctx, db)
	case fieldNotInCRD:
		return o.Status().Patch(ctx, db, client.RawPatch(types.MergePatchType, []byte(`{"status": {"observedGeneration": 1, "endpoint": "orders:5432"}}`)))
	case staleWrite:
		db.ResourceVersion = "1"
	}
	return o.Status().Update(ctx, db)
}

func newStatefulSet(namespace, name string, replicas int32) *appsv1.StatefulSet {
	labels := map[string]string{"app": name}
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: appsv1.StatefulSetSpec{
			Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "db", Image: "example.com/db:17"}}},
			},
		},
	}
}
