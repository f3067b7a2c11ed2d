package journal_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/waiter-gen/waiter-gen/runtime/journal"
)

var (
	cfg           *rest.Config // From envtest, or a kubeconfig.
	startOperator func(*rest.Config)
)

// Three lines add a journal to a suite. Its waits stay as they are.
func Example() {
	j := journal.New(journal.Options{Dir: "_artifacts"})

	clientset := kubernetes.NewForConfigOrDie(j.ForTest(cfg)) // Or client.New, or the dynamic client.
	startOperator(j.For("operator", cfg))                     // If it runs in this process.

	testOrders := func(t *testing.T) {
		j.ReportOnFailure(t) // In Ginkgo: BeforeEach(func() { j.ReportOnFailure(GinkgoT()) })

		if _, err := clientset.AppsV1().StatefulSets("shop").Get(t.Context(), "orders", metav1.GetOptions{}); err != nil {
			t.Fatal(err) // The log now says why the operator did not create it.
		}
	}
	_ = testOrders
}
