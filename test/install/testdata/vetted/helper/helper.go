// Package helper has a wait that cannot pass.
package helper

import "github.com/onsi/gomega"

// WaitFor calls done once.
func WaitFor(g gomega.Gomega, done func() bool) {
	g.Eventually(done()).Should(gomega.BeTrue())
}
