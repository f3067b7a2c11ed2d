package rule

import (
	"embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
)

// The catalogue has a file for each API or family of APIs. catalogue/README.md gives the format.
//
//go:embed catalogue/*.txt
var catalogueFiles embed.FS

// Method is how an entry judges its kinds.
type Method int

// The methods.
const (
	// ByGeneralRule is also the method of a kind that has no entry.
	ByGeneralRule Method = iota
	// ByExistence is for a kind that has no status, or none that says anything about readiness.
	ByExistence
	// ByTerms means that the entry's Text is a rule.
	ByTerms
	// ByCode means that the runtime has a function for the kind, which the entry's Text describes.
	ByCode
)

// CodedCheck names a function in the runtime that adds to an entry's terms what the language cannot say.
type CodedCheck string

// The checks.
const (
	EveryParent      CodedCheck = "every-parent"
	EveryListener    CodedCheck = "every-listener"
	EveryPod         CodedCheck = "every-pod"
	ReadyOfTotal     CodedCheck = "ready-of-total"
	SyncedGeneration CodedCheck = "synced-generation"
	ComparedToSpec   CodedCheck = "compared-to-spec"
)

var checkDescriptions = map[CodedCheck]string{
	EveryParent:      "each of .spec.parentRefs has an entry in .status.parents, where no others count",
	EveryListener:    "each of .spec.listeners has an entry in .status.listeners, where no others count",
	ReadyOfTotal:     "the two numbers in .status.scale.statusReplicas are equal",
	EveryPod:         "each of .status.byPod has observed this generation",
	SyncedGeneration: ".status.syncedResourceVersion names this generation, unless it is synced only once",
	ComparedToSpec:   ".status.sync.comparedTo has the sources and the destination of the spec",
}

// API is the origin of some entries.
type API struct {
	Name string
	// Repository is where the entries' sources are, and Revision the one that was read.
	Repository, Revision string
	// File is the name of the catalogue's file, without its extension.
	File string
	// Limits say what the API's objects cannot show, for the manual.
	Limits []string
}

// Entry is the Ready rule of some kinds of one group, in all versions.
type Entry struct {
	// API is nil in the entry for kinds that the catalogue lacks.
	API *API
	// Group may start with "*.", and a kind with "*", as in "*Template" or a lone "*".
	Group string
	Kinds []string
	// Source is the path, in the API's repository, of the file that the rule rests on.
	Source string
	Method Method
	Text   string
	// Check is empty for most entries.
	Check CodedCheck
	// IgnoresObservedGeneration says that status.observedGeneration does not follow metadata.generation.
	IgnoresObservedGeneration bool
	// GenerationField names a field of the status that, where it is set, counts in place of observedGeneration.
	GenerationField string
	// OptionalStatus says that a working object may have no status, so the terms apply only if it has one.
	OptionalStatus bool
	// OptionalStatusIf, if set, is a term that narrows OptionalStatus to some objects, such as paused ones.
	OptionalStatusIf string
}

// IsBuiltin reports whether the entry is for Kubernetes' own kinds.
func (e *Entry) IsBuiltin() bool { return e.API != nil && e.API.File == "kubernetes" }

// JudgesWithoutStatus reports whether the rule applies to a Go type that has no status, which would
// otherwise be ready once it exists. A ComponentStatus keeps its conditions at the top.
func (e *Entry) JudgesWithoutStatus() bool { return e.IsBuiltin() && e.Method == ByTerms }

// Describe says where the rule comes from and what it asks, for a generated comment or a failed wait.
func (e *Entry) Describe() string {
	asks := e.Text
	if e.Method == ByExistence {
		asks = "it exists"
	}
	if e.Check != "" {
		asks += ", and " + checkDescriptions[e.Check]
	}
	if e.IgnoresObservedGeneration {
		asks += ", whatever status.observedGeneration says"
	}
	if e.GenerationField != "" {
		asks += ", with the generation read from status." + e.GenerationField
	}
	if e.OptionalStatus {
		asks += ", or its status is empty"
	}
	if e.OptionalStatusIf != "" {
		asks += " and " + e.OptionalStatusIf
	}
	switch {
	case e.Method == ByGeneralRule:
		return "general: the first present of Ready, Available and Succeeded is True, and no other condition contradicts it"
	case e.IsBuiltin():
		return "built-in: " + asks
	default:
		return "from the catalogue (" + e.API.Name + "): " + asks
	}
}

type groupKind struct{ group, kind string }

// goPackage says that the Go packages at or below a path hold types of a group.
type goPackage struct{ prefix, group string }

type catalogue struct {
	entries  []*Entry
	byKind   map[groupKind]*Entry
	packages []goPackage
}

var loadCatalogue = sync.OnceValue(func() *catalogue {
	c := &catalogue{byKind: map[groupKind]*Entry{}}
	// The files are part of the program, and a test loads them, so no user meets these panics.
	files, err := catalogueFiles.ReadDir("catalogue")
	if err != nil {
		panic(err)
	}
	for _, file := range files {
		content, err := catalogueFiles.ReadFile(path.Join("catalogue", file.Name()))
		if err == nil {
			err = c.add(strings.TrimSuffix(file.Name(), ".txt"), string(content))
		}
		if err != nil {
			panic(fmt.Errorf("catalogue/%s:%w", file.Name(), err))
		}
	}
	return c
})

func (c *catalogue) add(file, content string) error {
	var api *API
	for i, line := range strings.Split(strings.TrimPrefix(content, "\ufeff"), "\n") {
		switch words := strings.Fields(line); {
		case len(words) == 0, strings.HasPrefix(words[0], "#"):
		case words[0] == "api" && len(words) >= 4:
			api = &API{Repository: words[1], Revision: words[2], Name: strings.Join(words[3:], " "), File: file}
		case words[0] == "package" && len(words) == 3:
			c.packages = append(c.packages, goPackage{prefix: words[1], group: groupName(words[2])})
		case words[0] == "limit" && len(words) > 1 && api != nil:
			api.Limits = append(api.Limits, strings.Join(words[1:], " "))
		case api == nil || len(words) < 4:
			return fmt.Errorf("%d: want an api line, then lines of group, kinds, source and rule", i+1)
		default:
			if err := c.addEntry(api, words); err != nil {
				return fmt.Errorf("%d: %w", i+1, err)
			}
		}
	}
	return nil
}

func (c *catalogue) addEntry(api *API, words []string) error {
	e := &Entry{API: api, Group: groupName(words[0]), Kinds: strings.Split(words[1], ","), Source: words[2]}
	switch words[3] {
	case "general":
		e.Method = ByGeneralRule
	case "exists":
		e.Method = ByExistence
	case "code":
		e.Method = ByCode
		e.Text = strings.Join(words[4:], " ")
	default:
		e.Method = ByTerms
		terms := words[3:]
		for len(terms) > 1 && e.takeKeyword(terms[0]) {
			terms = terms[1:]
		}
		e.Text = strings.Join(terms, " ")
	}
	for _, kind := range e.Kinds {
		if c.byKind[groupKind{e.Group, kind}] != nil {
			return fmt.Errorf("%s of group %q already has an entry", kind, e.Group)
		}
		c.byKind[groupKind{e.Group, kind}] = e
	}
	c.entries = append(c.entries, e)
	return nil
}

// takeKeyword reports whether the word is a keyword. Any other starts the rule, so a misspelt one fails to parse.
func (e *Entry) takeKeyword(word string) bool {
	switch keyword, argument, _ := strings.Cut(word, ":"); {
	case word == "ignore-observed-generation":
		e.IgnoresObservedGeneration = true
	case keyword == "optional-status":
		e.OptionalStatus = true
		e.OptionalStatusIf = argument
	case keyword == "generation-in":
		e.GenerationField = argument
	case checkDescriptions[CodedCheck(word)] != "" && e.Check == "":
		e.Check = CodedCheck(word)
	default:
		return false
	}
	return true
}

func groupName(word string) string {
	if word == "core" {
		return ""
	}
	return word
}

// Catalogue returns every entry, in the order of the files.
func Catalogue() []*Entry { return slices.Clone(loadCatalogue().entries) }

var uncatalogued = &Entry{Method: ByGeneralRule}

// Lookup returns the entry for a kind, which is never nil. The most specific group decides, and within it the
// entry that spells out most of the kind.
func Lookup(group, kind string) *Entry {
	c := loadCatalogue()
	for pattern, rest, more := group, group, true; more; pattern = "*." + rest {
		if e := c.byKind[groupKind{pattern, kind}]; e != nil {
			return e
		}
		for i := range len(kind) + 1 {
			if e := c.byKind[groupKind{pattern, "*" + kind[i:]}]; e != nil {
				return e
			}
		}
		_, rest, more = strings.Cut(rest, ".")
	}
	return uncatalogued
}

// GroupOfType returns the API group of a Go type, if the catalogue knows its package. Typed clients blank an
// object's TypeMeta, so without generated code this is all that tells its group. The group starts with "*."
// where the catalogue knows only its end.
func GroupOfType(importPath, kind string) (group string, ok bool) {
	c := loadCatalogue()
	best := -1
	for _, p := range c.packages {
		if rest, found := strings.CutPrefix(importPath, p.prefix); !found || rest != "" && rest[0] != '/' {
			continue
		}
		// The longest path wins. One package may serve several groups, and then the kind picks one.
		rank := 2 * len(p.prefix)
		if c.byKind[groupKind{p.group, kind}] != nil {
			rank++
		}
		if rank > best {
			best = rank
			group = p.group
		}
	}
	return group, best >= 0
}
