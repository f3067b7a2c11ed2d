package controller_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/waiter-gen/waiter-gen/runtime/report"
	"github.com/waiter-gen/waiter-gen/runtime/waiter"

	dbv1 "example.com/operator/api/v1"
	"example.com/operator/internal/controller"
	"example.com/operator/test/waiters"
)

// These specs show what you are told when a wait goes badly.
var _ = Describe("A Database too large to gain a quorum", func() {
	const cause = "NoQuorum: 5 of 11 members up"
	var db *dbv1.Database

	BeforeEach(func(ctx SpecContext) {
		db = create(ctx, "orders", dbv1.DatabaseSpec{Members: 11})
		await.Database(db).Should(ctx, func(g Gomega) { g.Expect(db.Status.ReadyMembers).To(BeEquivalentTo(controller.MaxMembers)) })
	}, NodeTimeout(time.Minute))

	It("has the whole explanation shown by Expect", specTimeout, func(ctx SpecContext) {
		err := await.Database(db).Within(2*time.Second).Until(ctx,
			waiters.DatabaseIsRolledOut,
			waiter.Match[*dbv1.Database](HaveField("Status.Endpoint", HaveSuffix(":5432"))))
		Expect(err).To(MatchError(context.DeadlineExceeded))

		shown := InterceptGomegaFailure(func() { Expect(err).NotTo(HaveOccurred()) })
		Expect(shown).To(MatchError(ContainSubstring(cause)))
		Expect(shown).To(MatchError(ContainSubstring("to have suffix")), "the matcher's message is the reason")
		for line := range strings.Lines(err.Error()) {
			Expect(shown).To(MatchError(ContainSubstring(strings.TrimSpace(line))))
		}
	})

	It("appears in progress reports", specTimeout, PollProgressAfter(200*time.Millisecond), PollProgressInterval(time.Second), func(ctx SpecContext) {
		waiting, cancel := context.WithCancel(ctx)
		defer cancel()
		result := make(chan error, 1)
		go func() { result <- await.Database(db).Until(waiting, waiters.DatabaseIsRolledOut) }()

		Eventually(func() []string {
			var texts []string
			for _, progress := range CurrentSpecReport().ProgressReports {
				texts = append(texts, progress.AdditionalReports...)
			}
			return texts
		}, 30*time.Second).Should(ContainElement(And(ContainSubstring(namespace+"/orders"), ContainSubstring(cause))))
		cancel()
		Expect(<-result).To(MatchError(context.Canceled))
	})

	// The first attempt fails on purpose, and the second looks at what it left.
	Context("in a spec that fails", Ordered, func() {
		var dir string
		BeforeAll(func() { dir = GinkgoT().TempDir() })

		It("leaves a timeline", specTimeout, FlakeAttempts(2), func(ctx SpecContext) {
			if CurrentSpecReport().NumAttempts == 1 {
				observer, err := waiters.ObserveDatabase(ctx, databases, waiter.Selector{}, waiter.Options{})
				Expect(err).NotTo(HaveOccurred())
				report.SaveOnFailure(GinkgoT(), dir, observer)
				Fail("failing on purpose")
			}

			pages, err := filepath.Glob(filepath.Join(dir, "*.html"))
			Expect(err).NotTo(HaveOccurred())
			Expect(pages).To(HaveLen(1))
			Expect(os.ReadFile(pages[0])).To(ContainSubstring("5 of 11 members up"))
		})
	})
})
