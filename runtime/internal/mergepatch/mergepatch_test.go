package mergepatch

import (
	"encoding/json"
	"testing"
)

func TestBetween(t *testing.T) {
	// The Go type lacks every field named x.
	for name, c := range map[string]struct{ stored, before, after, want string }{
		"no change":          {`{"a":1,"x":1}`, `{"a":1,"zero":0}`, `{"a":1,"zero":0}`, `{}`},
		"a key removed":      {`{"m":{"a":1,"b":2,"x":1}}`, `{"m":{"a":1,"b":2}}`, `{"m":{"b":2}}`, `{"m":{"a":null}}`},
		"set to null":        {`{"l":[1]}`, `{"l":[1]}`, `{"l":null}`, `{"l":null}`},
		"a part that is new": {`{}`, `{"s":{"required":0}}`, `{"s":{"required":0,"a":1}}`, `{"s":{"a":1,"required":0}}`},
		"entries reordered":  {`{"l":[{"a":1,"x":1},{"a":2,"x":2}]}`, `{"l":[{"a":1},{"a":2}]}`, `{"l":[{"a":2},{"a":1}]}`, `{"l":[{"a":2,"x":2},{"a":1,"x":1}]}`},
		"changed in place":   {`{"l":[{"a":1,"b":1,"x":1}]}`, `{"l":[{"a":1,"b":1}]}`, `{"l":[{"a":2}]}`, `{"l":[{"a":2,"x":1}]}`},
		"replaced by name":   {`{"l":[{"name":"a","x":1}]}`, `{"l":[{"name":"a"}]}`, `{"l":[{"name":"b"}]}`, `{"l":[{"name":"b"}]}`},
		"a list in a list": {
			`{"l":[{"name":"a","env":[{"name":"p","x":1},{"name":"q","x":2}]}]}`, `{"l":[{"name":"a","env":[{"name":"p"},{"name":"q"}]}]}`,
			`{"l":[{"name":"a","env":[{"name":"q","v":1}]}]}`, `{"l":[{"env":[{"name":"q","v":1,"x":2}],"name":"a"}]}`,
		},
	} {
		var stored, before, after map[string]any
		for into, source := range map[*map[string]any]string{&stored: c.stored, &before: c.before, &after: c.after} {
			if err := json.Unmarshal([]byte(source), into); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := json.Marshal(Between(stored, before, after)); string(got) != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
