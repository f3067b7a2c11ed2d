package waits

import (
	. "github.com/onsi/gomega"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/waiter-gen/waiter-gen/runtime/waiter"
)

func goneByMatcher(s Suite) {
	Eventually(func() error { return s.Client.Get(s.Ctx, keyOf(s), s.Map) }, s.Timeout).ShouldNot(Succeed()) // want anyerror+fix
}

func goneByComparison(s Suite) {
	Eventually(func() bool {
		err := s.Client.Get(s.Ctx, keyOf(s), s.Map) // want anyerror+fix
		return err != nil
	}, s.Timeout).Should(BeTrue())
}

func goneByAssertion(s Suite) {
	Eventually(func(g Gomega) {
		g.Expect(s.Client.Get(s.Ctx, keyOf(s), s.Map)).NotTo(Succeed()) // want anyerror+fix
	}, s.Timeout).Should(Succeed())
}

func copiesFromTheVariable(s Suite) {
	m := s.Map
	m.Data = map[string]string{"state": "done"}
	Expect(awaitOf(s).ConfigMap(m).Update(s.Ctx, func(latest *corev1.ConfigMap) { latest.Data = m.Data })).To(Succeed()) // want awaitalias
}

func isRefused(s Suite) {
	m := s.Map
	Eventually(func() error { return s.Client.Create(s.Ctx, m) }, s.Timeout).Should(HaveOccurred()) // want cannotfail
}

func droppedInGinkgo(s Suite) {
	awaitOf(s).ConfigMap(s.Map).Until(s.Ctx, isDone) // want droppedwait+fix
}

func droppedWithGomega(s Suite) {
	g := s.G
	g.Expect(s.Map).NotTo(BeNil())
	awaitOf(s).ConfigMap(s.Map).Until(s.Ctx, isDone) // want droppedwait+fix
}

func droppedWithTestify(s Suite) {
	t := s.T
	t.Helper()
	awaitOf(s).ConfigMap(s.Map).Until(s.Ctx, isDone) // want droppedwait+fix
}

func allAreDone(s Suite) {
	Eventually(func(g Gomega) {
		var list corev1.ConfigMapList
		g.Expect(s.Client.List(s.Ctx, &list, client.InNamespace(s.Map.Namespace))).To(Succeed()) // want emptylist
		for _, m := range list.Items {
			g.Expect(m.Data).To(HaveKeyWithValue("state", "done"))
		}
	}, s.Timeout).Should(Succeed())
}

func doneWithinFive(s Suite) {
	Expect(awaitOf(s).ConfigMap(s.Map).With(waiter.Options{Timeout: 5}).Until(s.Ctx, isDone)).To(Succeed()) // want nanoseconds
}

func pollsValue(s Suite) {
	Eventually(s.Map.Data["state"], s.Timeout).Should(Equal("done")) // want noread
}

func pollsVariable(s Suite) {
	m := s.Map.DeepCopy()
	Eventually(func() string { return m.Data["state"] }, s.Timeout).Should(Equal("done")) // want noread
}

func assertsGlobally(s Suite) {
	Eventually(func(g Gomega) {
		Expect(s.Client.Get(s.Ctx, keyOf(s), s.Map)).To(Succeed()) // want outerassert+fix
	}, s.Timeout).Should(Succeed())
}

func assertsOnOuterG(s Suite) {
	g := s.G
	g.Eventually(func(own Gomega) {
		g.Expect(s.Client.Get(s.Ctx, keyOf(s), s.Map)).To(Succeed()) // want outerassert+fix
	}, s.Timeout).Should(Succeed())
}

func assertsOnOuterT(s Suite) {
	t := s.T
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		assert.NoError(t, s.Client.Get(s.Ctx, keyOf(s), s.Map)) // want outerassert+fix
	}, s.Timeout, tick)
}

func retriesUpdate(s Suite) {
	update := func(m *corev1.ConfigMap) {
		Eventually(func() error { return s.Client.Update(s.Ctx, m) }, s.Timeout).Should(Succeed()) // want staleupdate
	}
	update(s.Map)
}
