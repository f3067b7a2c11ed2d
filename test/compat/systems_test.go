package compat_test

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/waiter-gen/waiter-gen/test/install/scratch"
)

func TestCommandCrossCompiles(t *testing.T) {
	for system, architecture := range map[string]string{"darwin": "arm64", "windows": "amd64"} {
		t.Run(system, func(t *testing.T) {
			checkout, binary := scratch.Checkout(t), filepath.Join(t.TempDir(), "waiter-gen")
			checkout.Env = []string{"GOOS=" + system, "GOARCH=" + architecture, "CGO_ENABLED=0"}
			checkout.Run(t, "go", "build", "-o", binary, scratch.Command)

			info, err := buildinfo.ReadFile(binary)
			scratch.Must(t, err)
			if !slices.Contains(info.Settings, debug.BuildSetting{Key: "GOOS", Value: system}) {
				t.Errorf("built with %v, want GOOS=%s", info.Settings, system)
			}
		})
	}
}

// What bash has gained since 3.2, the version that macOS ships, each with a use of it.
var newerBash = []struct {
	pattern *regexp.Regexp
	example string
}{
	{regexp.MustCompile(`\b(declare|local|typeset|readonly)\s+(-\w+\s+)*-\w*[Aglnu]`), `local -A seen`},
	{regexp.MustCompile(`\b(mapfile|readarray|coproc|compopt)\b`), `mapfile -t lines`},
	{regexp.MustCompile(`\$\{[\w@*]+(\[[^]]*\])?(\^|,|@\w\})`), `${name,,}`},
	{regexp.MustCompile(`\$\{\w+\[-\d`), `${items[-1]}`},
	{regexp.MustCompile(`\$\{\w+:[\d ]*:\s*-\d`), `${name:0:-1}`},
	{regexp.MustCompile(`&>>|\|&|;;?&`), `make |& tee log`},
	{regexp.MustCompile(`(\[|\btest)\s+(!\s+)?-[vR]\s`), `[[ -v name ]]`},
	{regexp.MustCompile(`\{\w+\.\.\w+\.\.\w+\}|\{0\d+\.\.`), `{1..9..2}`},
	{regexp.MustCompile(`(^|\s)\{\w+\}[<>]`), `exec {fd}<file`},
	{regexp.MustCompile(`\b(globstar|lastpipe|inherit_errexit|autocd)\b`), `shopt -s globstar`},
	{regexp.MustCompile(`\bwait\s+-[nfp]|\bread\s+(-\w+\s+)*-\w*[iN]`), `wait -n`},
	{regexp.MustCompile(`\b(BASHPID|BASHOPTS|EPOCHSECONDS|EPOCHREALTIME|SRANDOM)\b|%\(.*\)T`), `$EPOCHSECONDS`},
	// Under nounset, bash before 4.4 takes an empty array for unset. ${a[@]+"${a[@]}"} is safe.
	{regexp.MustCompile(`(^|[^+])"\$\{\w+\[@\]\}"`), `run "${flags[@]}"`},
}

func TestScriptsUseNothingNewerThanBash32(t *testing.T) {
	for _, feature := range newerBash {
		if !feature.pattern.MatchString(feature.example) {
			t.Errorf("%s misses %s", feature.pattern, feature.example)
		}
	}

	checkout := scratch.Checkout(t)
	scripts := slices.DeleteFunc(checkout.Files(t), func(name string) bool { return !strings.HasSuffix(name, ".sh") })
	if !slices.Contains(scripts, "hack/update-codegen.sh") {
		t.Fatalf("found only %q", scripts)
	}
	for _, name := range append(scripts, ".ci/run") {
		checkout.Run(t, "bash", "-n", name)
		content, err := os.ReadFile(filepath.Join(checkout.Path, name))
		scratch.Must(t, err)
		for i, line := range strings.Split(string(content), "\n") {
			for _, feature := range newerBash {
				if !strings.HasPrefix(strings.TrimSpace(line), "#") && feature.pattern.MatchString(line) {
					t.Errorf("%s:%d: bash 3.2 cannot run %q", name, i+1, feature.pattern.FindString(line))
				}
			}
		}
	}
}
