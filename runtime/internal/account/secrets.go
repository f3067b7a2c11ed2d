package account

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"regexp"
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
	// passed has the free text that was in the test's own traffic.
	passed sets.Set[string]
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
	return &secrets{elsewhere: strings.NewReplacer(pairs...), numbers: map[string]int{}, passed: sets.New[string]()}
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

// credential matches a password within a file or a URL, which may be repeated without the rest.
var credential = regexp.MustCompile(`(?i)(?:pass\w*|secret|token|key)["']?[ \t]*[:=][ \t]*["']?([^\s"',;]+)|://[^:/@\s]*:([^@\s]+)@`)

// spell returns the forms in which other text may repeat a value, or a line of it.
func spell(value string) []string {
	const maxPassword = 256
	value = strings.TrimSpace(value)
	if len(value) < minSecret {
		return nil
	}
	forms := []string{value}
	for line := range strings.Lines(value) {
		forms = append(forms, strings.TrimSpace(line))
	}
	for _, match := range credential.FindAllStringSubmatch(value, -1) {
		forms = append(forms, match[1]+match[2])
	}
	forms = append(forms, base64.StdEncoding.EncodeToString([]byte(value)))
	if len(value) <= maxPassword {
		forms = append(forms, strings.ReplaceAll(value, " ", "+"), hex.EncodeToString([]byte(value)))
		// Within longer base64, as in basic authentication, a value starts at any of three places in a group.
		for before := range 3 {
			for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
				encoded := encoding.EncodeToString([]byte(strings.Repeat(" ", before) + value))
				forms = append(forms, encoded[(8*before+5)/6:8*(before+len(value))/6])
			}
		}
	}
	return filter(forms, func(form string) bool { return len(form) >= minSecret })
}

var (
	percentEscape   = regexp.MustCompile(`%[[:xdigit:]]{2}`)
	backslashEscape = regexp.MustCompile(`\\(u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|.)`)
)

// unescapers each undo one kind of escape, which starts with the mark.
var unescapers = []struct {
	mark     string
	unescape func(string) string
}{
	{"%", func(text string) string {
		return percentEscape.ReplaceAllStringFunc(text, func(escape string) string {
			plain, _ := hex.DecodeString(escape[1:])
			return string(plain)
		})
	}},
	{`\`, func(text string) string {
		return backslashEscape.ReplaceAllStringFunc(text, func(escape string) string {
			plain, _ := strconv.Unquote(`"` + escape + `"`)
			return cmp.Or(plain, escape[1:])
		})
	}},
	{"&", html.UnescapeString},
	{"''", strings.NewReplacer("''", "'").Replace},
}

// hide leaves text unescaped if a secret was hidden in it under escapes.
func (s *secrets) hide(text string) string {
	const maxLayers = 3
	text = s.elsewhere.Replace(text)
	for _, u := range unescapers {
		plain := text
		for layer := 0; layer < maxLayers && strings.Contains(plain, u.mark); layer++ {
			plain = u.unescape(plain)
			if safe := s.elsewhere.Replace(plain); safe != plain {
				text, plain = safe, safe
			}
		}
	}
	return text
}

// sensitivity is how much of a field is hidden.
type sensitivity int

const (
	// ordinary text loses what repeats a known secret.
	ordinary sensitivity = iota
	// freeText is where a copy of a Secret is likely. It is hidden whole if only the survey has read it, since
	// that Secret may never have passed through the journal.
	freeText
	confidential
)

var freeTextFields = sets.New("annotations", "data", "binaryData", "value", "args", "command")

// top stands for the parent of an object's own fields.
const top = "."

// identifying has the fields by which objects are found, under their parents. A user name in a Secret is often part of them.
var identifying = map[string]sets.Set[string]{
	top:        sets.New("apiVersion", "kind", "involvedObject", "regarding"),
	"metadata": sets.New("name", "generateName", "namespace", "uid", "resourceVersion", "managedFields", "ownerReferences"),
}

// hider hides the secrets of one object, in place. It also drops nulls, which not every encoding has.
type hider struct {
	*secrets
	inSecret, surveyed bool
	// keepsNulls is for a patch, in which a null removes a field.
	keepsNulls bool
}

// hideBelow takes the parent's name only for the two highest levels.
func (h hider) hideBelow(content any, parent string, level sensitivity) any {
	switch content := content.(type) {
	case nil:
		return nil
	case map[string]any:
		h.hideFields(content, parent, level)
		return content
	case []any:
		for i, item := range content {
			content[i] = h.hideBelow(item, "", level)
		}
		return content
	}
	if text, isText := content.(string); isText && level != confidential {
		content = h.hide(text)
		switch {
		case level == ordinary || len(text) < minSecret:
		case !h.surveyed:
			h.passed.Insert(text)
		case !h.passed.Has(text):
			level = confidential
		}
	}
	if level == confidential {
		value := fmt.Sprint(content)
		h.numbers[value] = cmp.Or(h.numbers[value], len(h.numbers)+1)
		return fmt.Sprintf("(hidden-%d)", h.numbers[value])
	}
	return content
}

func (h hider) hideFields(fields map[string]any, parent string, level sensitivity) {
	for key, value := range fields {
		below, name := level, ""
		if parent == top {
			name = key
		}
		switch {
		case value == nil && !h.keepsNulls:
			delete(fields, key)
			continue
		case identifying[parent].Has(key):
			continue
		case h.inSecret && (isConfidential(key) || key == "annotations" || key == "patch"): // kubectl copies a whole Secret into an annotation.
			below = confidential
		case freeTextFields.Has(key):
			below = max(level, freeText)
		case level == freeText && strings.HasPrefix(key, "autoscaling.alpha.kubernetes.io/"): // It has an autoscaler's status.
			below = ordinary
		}
		fields[key] = h.hideBelow(value, name, below)
	}
	if level != freeText {
		return // Other keys are the API's own.
	}
	for key, value := range fields {
		if safe := h.elsewhere.Replace(key); safe != key && !strings.Contains(key, hidden) {
			delete(fields, key)
			fields[safe] = value
		}
	}
}
