package account

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/waiter-gen/waiter-gen/runtime/internal/traffic"
)

const (
	hidden = "(hidden)"
	// minSecret is the length from which a value is looked for outside its Secret. Hiding each "true" or
	// "5432" would ruin the report, and give away what the value is.
	minSecret = 6
)

// secrets hides the content of confidential objects, and whatever repeats it elsewhere.
type secrets struct {
	elsewhere *strings.Replacer
	// numbers tells values apart, so that a change can be seen.
	numbers map[string]int
}

func secretsIn(snapshot traffic.Snapshot) *secrets {
	values := sets.New[string]()
	seen := sets.New[string]()
	for _, e := range slices.Concat(snapshot.Secrets, snapshot.Exchanges) {
		values.Insert(e.Server.BearerToken, e.Server.Password)
		if !e.HoldsSecret() {
			continue
		}
		for _, body := range []traffic.Body{e.Sent, e.Answer} {
			if content := string(body.Bytes()); !seen.Has(content) {
				seen.Insert(content)
				if obj, err := body.Decode(); err == nil {
					collect(values, obj.Object, false)
				}
			}
		}
	}
	spellings := sets.New[string]()
	for value := range values {
		spellings.Insert(spell(value)...)
		if plain, err := base64.StdEncoding.DecodeString(value); err == nil {
			spellings.Insert(spell(string(plain))...)
		}
	}
	// The longest goes first, or a value that starts with another would keep its end.
	longestFirst := spellings.UnsortedList()
	slices.SortFunc(longestFirst, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var pairs []string
	for _, spelling := range longestFirst {
		pairs = append(pairs, spelling, hidden)
	}
	return &secrets{elsewhere: strings.NewReplacer(pairs...), numbers: map[string]int{}}
}

// collect finds the values in a Secret, a list of them, a token, or a patch of any type.
func collect(values sets.Set[string], content any, confidential bool) {
	switch content := content.(type) {
	case string:
		if confidential {
			values.Insert(content)
		}
	case []any:
		for _, item := range content {
			collect(values, item, confidential)
		}
	case map[string]any:
		path, _ := content["path"].(string)
		patchesData := strings.HasPrefix(path, "/data") || strings.HasPrefix(path, "/stringData")
		for key, value := range content {
			collect(values, value, confidential || isConfidential(key) || key == "value" && patchesData)
		}
	}
}

func isConfidential(field string) bool {
	return field == "data" || field == "stringData" || field == "token"
}

// spell returns the forms in which a message or an annotation may repeat a value.
func spell(value string) []string {
	trimmed := strings.TrimSpace(value)
	if len(trimmed) < minSecret {
		return nil
	}
	inGo := strconv.Quote(trimmed)
	inJSON, _ := json.Marshal(trimmed)
	return []string{trimmed, inGo[1 : len(inGo)-1], string(inJSON[1 : len(inJSON)-1]), base64.StdEncoding.EncodeToString([]byte(value))}
}

func (s *secrets) hide(text string) string { return s.elsewhere.Replace(text) }

// hideIn changes obj. It also drops nulls, which not every encoding has.
func (s *secrets) hideIn(from traffic.Target, obj object) {
	s.hideBelow(obj.Object, from.HoldsSecret(), false)
}

// identifying has the fields by which objects are found. A user name in a Secret is often part of them.
var identifying = sets.New("apiVersion", "kind", "name", "generateName", "namespace", "uid", "resourceVersion", "managedFields")

func (s *secrets) hideBelow(content any, inSecret, confidential bool) any {
	switch content := content.(type) {
	case map[string]any:
		for key, value := range content {
			switch {
			case value == nil:
				delete(content, key)
			case confidential || !identifying.Has(key):
				// kubectl and others copy a whole Secret into an annotation.
				content[key] = s.hideBelow(value, inSecret, confidential || inSecret && (isConfidential(key) || key == "annotations" || key == "patch"))
			}
		}
		return content
	case []any:
		for i, item := range content {
			content[i] = s.hideBelow(item, inSecret, confidential)
		}
		return content
	}
	if confidential {
		value := fmt.Sprint(content)
		s.numbers[value] = cmp.Or(s.numbers[value], len(s.numbers)+1)
		return fmt.Sprintf("(hidden-%d)", s.numbers[value])
	}
	if text, ok := content.(string); ok {
		return s.hide(text)
	}
	return content
}
