package journal_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/waiter-gen/waiter-gen/runtime/journal"
)

func TestCopiesOfASecretAreHidden(t *testing.T) {
	const password, settings = `hunter2/p@ss+w"o<r'd %41=`, "user: a\npassword: hunter2-in-a-file\nhunter2 on its own line\n"
	inBase64 := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	for name, data := range map[string]map[string]string{
		"in a URL":               {"copy": (&url.URL{Scheme: "postgres", User: url.UserPassword("app", password), Host: "db"}).String()},
		"in a query":             {"copy": url.QueryEscape(password)},
		"in a path":              {"copy": strings.ToLower(url.PathEscape(password))},
		"quoted twice":           {"copy": strconv.Quote(string(must(json.Marshal(password))))},
		"in HTML":                {"copy": html.EscapeString(password)},
		"in YAML":                {"copy": string(must(yaml.Marshal("'" + password)))},
		"in hex":                 {"copy": hex.EncodeToString([]byte(password))},
		"within base64":          {"0": inBase64("ab:" + password + "!"), "1": inBase64("app:" + password), "2": inBase64("user:" + password)},
		"indented":               {"copy": "db:\r\n  " + strings.ReplaceAll(settings, "\n", "\r\n  ")},
		"taken out of a file":    {"copy": "cannot log in with hunter2-in-a-file"},
		"under a name of a name": {"uid": password, "name": password, "kind": password},
		"as a key":               {"hunter2-in-a-file": "x"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			j, test := start("test", journal.Options{Dir: dir})
			create := func(resource, kind string, data map[string]string) {
				body := string(must(json.Marshal(map[string]any{"kind": kind, "metadata": map[string]string{"name": "a", "namespace": "shop", "uid": kind}, "data": data})))
				send(j.ForTest(answering(http.StatusCreated, saying(body))), http.MethodPost, "/api/v1/namespaces/shop/"+resource, body)
			}
			create("secrets", "Secret", map[string]string{"password": inBase64(password), "settings": inBase64(settings)})
			create("configmaps", "ConfigMap", data)
			test.fail()
			saved := string(must(os.ReadFile(filepath.Join(dir, "test", "ConfigMap.yaml"))))
			contains(t, saved, "(hidden)")
			for _, trace := range []string{"hunter2", hex.EncodeToString([]byte("hunter2")), inBase64("hunter"), inBase64("unter2"), inBase64("nter2/")} {
				if strings.Contains(saved, trace) {
					t.Errorf("%q is in:\n%s", trace, saved)
				}
			}
		})
	}
}
