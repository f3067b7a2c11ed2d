package account

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
)

// stranger is the actor of a change that managedFields does not account for.
const stranger = "someone"

// manager is an entry of managedFields.
type manager struct {
	name, subresource string
	at                time.Time
	fields            map[string]any
}

// managersOf reads the entries in place. GetManagedFields would turn their fields back into JSON.
func managersOf(obj object) []manager {
	metadata, _ := obj.Object["metadata"].(map[string]any)
	entries, _ := metadata["managedFields"].([]any)
	managers := make([]manager, len(entries))
	for i, item := range entries {
		entry, _ := item.(map[string]any)
		m := &managers[i]
		m.name, _ = entry["manager"].(string)
		m.subresource, _ = entry["subresource"].(string)
		m.fields, _ = entry["fieldsV1"].(map[string]any)
		at, _ := entry["time"].(string)
		m.at, _ = time.Parse(time.RFC3339, at)
	}
	return managers
}

// owns does not look into lists, whose keys only the schema knows.
func (m manager) owns(path []string) bool {
	fields := m.fields
	for _, key := range path {
		if strings.HasPrefix(key, "[") {
			break
		}
		if fields, _ = fields["f:"+key].(map[string]any); fields == nil {
			return false
		}
		if len(fields) == 0 { // It owns all that is below.
			break
		}
	}
	return true
}

// outsider returns the latest manager of a field whose writes do not pass through the journal. shared
// says that one whose writes do has a part in the field too.
func (a *Account) outsider(managers []manager, path []string) (outsider manager, shared bool) {
	for _, m := range managers {
		switch {
		case !m.owns(path):
		case a.ours.Has(m.name):
			shared = true
		case !m.at.Before(outsider.at):
			outsider = m
		}
	}
	return outsider, shared
}

// byWriter splits what the answer to a write shows. Others may have changed the object since it was last seen.
func (a *Account) byWriter(c change, s sighting, before object, unseen *change) []change {
	all, managers := differences(before, s.object), managersOf(s.object)
	hasStatusSubresource := slices.ContainsFunc(managers, func(m manager) bool { return m.subresource == "status" })
	var own, others, generation []difference
	for _, d := range all {
		outsider, shared := a.outsider(managers, d.path)
		switch {
		case d.isAt("metadata", "generation"):
			generation = append(generation, d)
		case d.isAt("status") && s.Subresource == "" && hasStatusSubresource,
			d.isOfSpec() && s.Subresource == "status",
			d.words == "terminating",
			d.after != nil && outsider.name != "" && !shared,
			(d.after == nil || unseen != nil) && !s.mayTouch(d.path, before),
			unseen != nil && slices.ContainsFunc(managers, func(m manager) bool { return m.subresource == "scale" && m.owns(d.path) }):
			others = append(others, d)
		default:
			own = append(own, d)
		}
	}
	// An update of a version that was never seen: if nothing else was changed in that, it was what is now missing.
	if s.Verb == traffic.Update && s.sent != nil && revision(s.sent) > revision(before) && others == nil {
		kept := filter(own, func(d difference) bool { return d.after != nil })
		if len(kept) > 0 || revision(s.sent) == revision(s.object) && !s.gone {
			own, others = kept, filter(own, func(d difference) bool { return d.after == nil })
		}
	}
	if others == nil || slices.ContainsFunc(own, difference.isOfSpec) {
		own = append(own, generation...)
	} else {
		others = append(others, generation...)
	}
	seen := c
	seen.write = nil
	seen.revision = max(c.revision, 1) - 1
	changes := a.byOutsiders(seen, s, c.at, others, unseen)
	c = c.with(own)
	if s.gone {
		c.details = append(c.details, "which completes its deletion")
	}
	return append(changes, c)
}

// mayTouch is false for a field that a patch says nothing of.
func (c *call) mayTouch(path []string, before object) bool {
	if c.Verb != traffic.Patch || c.sent == nil {
		return true
	}
	if operations, isJSONPatch := c.sent.Object["patch"].([]any); isJSONPatch {
		return c.HoldsSecret() || slices.ContainsFunc(operations, func(item any) bool {
			operation, _ := item.(map[string]any)
			return pointsTo(operation["path"], path) || pointsTo(operation["from"], path)
		})
	}
	isApply := c.sent.GetKind() != "" // It removes what its manager had applied before.
	if isApply && slices.ContainsFunc(managersOf(before), func(m manager) bool { return m.name == c.Manager && m.owns(path) }) {
		return true
	}
	fields := c.sent.Object
	for _, key := range path {
		if fields["$patch"] != nil || fields["$retainKeys"] != nil || fields["$deleteFromPrimitiveList/"+key] != nil {
			return true
		}
		value, isNamed := fields[key]
		if fields, _ = value.(map[string]any); fields == nil {
			return isNamed
		}
	}
	return true
}

// pointsTo reports whether a JSON pointer leads to, above or below a path, as far as the first list.
func pointsTo(pointer any, path []string) bool {
	text, ok := pointer.(string)
	keys := strings.Split(text, "/")[1:]
	for i := 0; i < min(len(keys), len(path)) && !strings.HasPrefix(path[i], "["); i++ {
		ok = ok && strings.NewReplacer("~1", "/", "~0", "~").Replace(keys[i]) == path[i]
	}
	return ok
}

// byOutsiders gives each difference to the manager of its field, or else to the unseen write, if there is one.
func (a *Account) byOutsiders(c change, s sighting, lastSeen time.Time, all []difference, unseen *change) []change {
	managers := managersOf(s.object)
	authorOf := func(d difference) manager {
		if i := slices.IndexFunc(all, difference.isOfSpec); i >= 0 && d.isAt("metadata", "generation") {
			d = all[i]
		}
		author, shared := a.outsider(managers, d.path)
		if author.name == "" && !shared && d.isAt("status") { // No one owns a field that has been removed.
			author, _ = a.outsider(managers, d.path[:1])
		}
		return author
	}
	var changes []change
	for _, group := range groupBy(all, func(d difference) string { return authorOf(d).name }) {
		switch author := authorOf(group[0]); {
		case author.name != "" || unseen == nil:
			c := c.with(group)
			c.actor = cmp.Or(author.name, stranger)
			if s.surveyed {
				c.at = estimate(author.at, lastSeen, a.traffic.At)
				c.estimated = true
			}
			changes = append(changes, c)
		case unseen.action == deletes:
			unseen.details = nonEmpty(describeDeletion(s.object))
		default:
			*unseen = unseen.with(group)
		}
	}
	return changes
}
