package account

import (
	"strings"
	"time"
)

// stranger is the actor of a change that managedFields does not account for.
const stranger = "other"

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
