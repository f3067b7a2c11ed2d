package corpus

import (
	certmanager "github.com/cert-manager/cert-manager/pkg/client/clientset/versioned"
	certmanagerscheme "github.com/cert-manager/cert-manager/pkg/client/clientset/versioned/scheme"
	istio "istio.io/client-go/pkg/clientset/versioned"
	istioscheme "istio.io/client-go/pkg/clientset/versioned/scheme"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apiextensionsscheme "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/scheme"
	"k8s.io/client-go/kubernetes"
	kubernetesscheme "k8s.io/client-go/kubernetes/scheme"
	aggregator "k8s.io/kube-aggregator/pkg/client/clientset_generated/clientset"
	aggregatorscheme "k8s.io/kube-aggregator/pkg/client/clientset_generated/clientset/scheme"
	metrics "k8s.io/metrics/pkg/client/clientset/versioned"
	metricsscheme "k8s.io/metrics/pkg/client/clientset/versioned/scheme"
	addonsv1beta1 "sigs.k8s.io/cluster-api/api/addons/v1beta1"
	addonsv1beta2 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	bootstrapv1beta2 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1"
	controlplanev1beta2 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	corev1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	corev1beta2 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1alpha1 "sigs.k8s.io/cluster-api/api/ipam/v1alpha1"
	ipamv1beta1 "sigs.k8s.io/cluster-api/api/ipam/v1beta1"
	ipamv1beta2 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	runtimev1alpha1 "sigs.k8s.io/cluster-api/api/runtime/v1alpha1"
	runtimev1beta2 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	gateway "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned"
	gatewayscheme "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned/scheme"
)

var apis = []api{
	{"kubernetes", []string{"k8s.io/api/..."}, fromClientset[kubernetes.Interface](kubernetesscheme.Scheme)},
	{"apiextensions", []string{"k8s.io/apiextensions-apiserver/pkg/apis/..."}, fromClientset[apiextensions.Interface](apiextensionsscheme.Scheme)},
	{"aggregator", []string{"k8s.io/kube-aggregator/pkg/apis/..."}, fromClientset[aggregator.Interface](aggregatorscheme.Scheme)},
	{"metrics", []string{"k8s.io/metrics/pkg/apis/..."}, fromClientset[metrics.Interface](metricsscheme.Scheme)},
	{"gateway", []string{"sigs.k8s.io/gateway-api/apis/...", "sigs.k8s.io/gateway-api/apisx/..."}, fromClientset[gateway.Interface](gatewayscheme.Scheme)},
	{"certmanager", []string{"github.com/cert-manager/cert-manager/pkg/apis/..."}, fromClientset[certmanager.Interface](certmanagerscheme.Scheme)},
	{"istio", []string{"istio.io/client-go/pkg/apis/..."}, fromClientset[istio.Interface](istioscheme.Scheme)},
	{"clusterapi", []string{"sigs.k8s.io/cluster-api/api/..."}, fromCRDs("sigs.k8s.io/cluster-api", "sigs.k8s.io/cluster-api/api",
		addonsv1beta1.AddToScheme,
		addonsv1beta2.AddToScheme,
		bootstrapv1beta1.AddToScheme,
		bootstrapv1beta2.AddToScheme,
		controlplanev1beta1.AddToScheme,
		controlplanev1beta2.AddToScheme,
		corev1beta1.AddToScheme,
		corev1beta2.AddToScheme,
		ipamv1alpha1.AddToScheme,
		ipamv1beta1.AddToScheme,
		ipamv1beta2.AddToScheme,
		runtimev1alpha1.AddToScheme,
		runtimev1beta2.AddToScheme,
	)},
}
