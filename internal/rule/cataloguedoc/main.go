// Command cataloguedoc writes the manual's list of the APIs that the catalogue covers.
package main

//go:generate go run . ../../../docs/catalogue.md

import (
	"cmp"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/waiter-gen/waiter-gen/internal/rule"
)

const introduction = `<!-- Generated from internal/rule/catalogue by make generate. Do not edit. -->

# Covered APIs

Look up an API here before you write a marker: these have a [Ready rule](readiness.md) already. Each link leads to the rules and the
source revision that a language model wrote them from. You can [add one](../internal/rule/catalogue/README.md).

## What Ready cannot tell

Ready sees only the object. **No generation** means that the status does not say which spec it describes, so a wait just after an edit
may pass on the previous one. Wait for the edit's effect instead. APIs not listed here may have such limits too.

`

func main() {
	groups := map[*rule.API][]string{}
	for _, entry := range rule.Catalogue() {
		if group := "`" + entry.Group + "`"; !entry.IsBuiltin() && !slices.Contains(groups[entry.API], group) {
			groups[entry.API] = append(groups[entry.API], group)
		}
	}
	apis := slices.SortedFunc(maps.Keys(groups), func(a, b *rule.API) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), cmp.Compare(a.Repository, b.Repository), cmp.Compare(groups[a][0], groups[b][0]))
	})
	page := []byte(introduction)
	for _, api := range apis {
		if len(api.Limits) > 0 {
			page = fmt.Appendf(page, "- **%s.** %s\n", api.Name, strings.Join(api.Limits, " "))
		}
	}
	page = append(page, "\n## APIs and their groups\n\n"...)
	for _, api := range apis {
		page = fmt.Appendf(page, "- [%s](../internal/rule/catalogue/%s.txt): %s\n", api.Name, api.File, strings.Join(groups[api], ", "))
	}
	if err := os.WriteFile(os.Args[1], page, 0o644); err != nil {
		log.Fatal(err)
	}
}
