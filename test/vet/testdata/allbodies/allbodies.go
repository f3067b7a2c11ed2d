// Package allbodies holds what outerassert reports only with its flag.
package allbodies

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/stretchr/testify/require"
)

func polls(t *testing.T, read func() error) {
	Eventually(func() bool { return Expect(read()).To(Succeed()) }).Should(BeTrue()) // want outerassert
	require.Eventually(t, func() bool {
		require.NoError(t, read()) // want outerassert
		return true
	}, time.Second, time.Millisecond)
	Consistently(func() bool { return Expect(read()).To(Succeed()) }).Should(BeTrue())
}
