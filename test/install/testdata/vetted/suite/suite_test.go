//go:build e2e

package suite

import (
	"testing"

	. "github.com/onsi/gomega"

	"example.com/vetted/helper"
)

func TestThirdTry(t *testing.T) {
	RegisterTestingT(t)
	tries := 0
	Eventually(func(g Gomega) {
		tries++
		Expect(tries).To(Equal(3))
	}, "1m").Should(Succeed())
	helper.WaitFor(Default, func() bool { return true })
}
