package setup

import (
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/waiter-gen/waiter-gen/generators/load"
)

// tool is how the module runs waiter-gen.
type tool struct {
	// command starts the go:generate line.
	command []string
	// modFile is the path of the file that has the tool directive, if one does.
	modFile string
	// install puts the command on the PATH, if it must be there and a module of tools can do that.
	install string
	// undeclared says that the command needs a tool directive that go.mod lacks.
	undeclared bool
}

func (p *Plan) findTool() tool {
	goTool := []string{"go", "tool", "waiter-gen"}
	for _, m := range append([]*load.Module{p.module}, p.module.Siblings...) {
		if declaresTool(m.File) {
			return tool{command: goTool, modFile: filepath.Join(m.Dir, "go.mod")}
		}
	}
	for _, name := range p.source.modFiles {
		file := load.ReadModFile(name)
		if !declaresTool(file) {
			continue
		}
		// -modfile is refused in a workspace, and takes the vendor directory and a relative replacement for the main module's.
		isNested := filepath.Base(name) == "go.mod"
		relative := slices.ContainsFunc(file.Replace, func(r *modfile.Replace) bool { return strings.HasPrefix(r.New.Path, ".") })
		if p.module.Work == "" && !p.module.HasVendor() && (!relative || !isNested) {
			return tool{command: []string{"go", "tool", "-modfile=" + load.Relative(p.Dir, name), "waiter-gen"}, modFile: name}
		}
		install := "go install -mod=readonly -modfile=" + shellWord(load.Relative(p.module.Dir, name))
		if isNested {
			install = "go -C " + shellWord(load.Relative(p.module.Dir, filepath.Dir(name))) + " install"
		}
		if p.module.Work != "" {
			install = "GOWORK=off " + install
		}
		return tool{command: []string{"waiter-gen"}, modFile: name, install: install + " " + ourCommand}
	}
	if _, err := exec.LookPath("waiter-gen"); err == nil {
		return tool{command: []string{"waiter-gen"}}
	}
	return tool{command: goTool, undeclared: true}
}

func declaresTool(file *modfile.File) bool {
	return slices.ContainsFunc(file.Tool, func(t *modfile.Tool) bool { return t.Path == ourCommand })
}

// commands returns what to run in the module so that the new code builds.
func (p *Plan) commands() []string {
	var edits []string
	if !p.module.Requires(ourModule) && !slices.ContainsFunc(p.module.Siblings, func(m *load.Module) bool { return m.Path == ourModule }) {
		version, replacement := p.origin()
		edits = append(edits, "-require="+ourModule+"@"+version)
		if replacement != "" {
			edits = append(edits, shellWord("-replace="+ourModule+"="+replacement))
		}
	}
	if p.tool.undeclared {
		edits = append(edits, "-tool="+ourCommand)
	}
	commands := p.module.SyncCommands(append(slices.Collect(maps.Keys(p.source.imports)), waiterPkg))
	if len(edits) > 0 {
		commands = slices.Insert(commands, 0, "go mod edit "+strings.Join(edits, " "))
	}
	return commands
}

// origin returns the version of waiter-gen that is running, and what replaces it, if anything does. The generated code
// needs the runtime of the same version.
func (p *Plan) origin() (version, replacement string) {
	if p.tool.modFile == "" {
		if info, ok := debug.ReadBuildInfo(); ok && info.Main.Sum != "" {
			return info.Main.Version, ""
		}
		return "v0.0.0", "/path/to/waiter-gen"
	}
	file := load.ReadModFile(p.tool.modFile)
	version = "v0.0.0"
	for _, r := range file.Require {
		if r.Mod.Path == ourModule {
			version = r.Mod.Version
		}
	}
	for _, r := range file.Replace {
		if r.Old.Path == ourModule {
			replacement = r.New.String()
		}
	}
	if strings.HasPrefix(replacement, ".") {
		replacement = load.Relative(p.module.Dir, filepath.Join(filepath.Dir(p.tool.modFile), replacement))
	}
	return version, replacement
}

// breaksImageBuild reports whether the module has a Dockerfile, and takes waiter-gen from a directory that the build cannot see.
func (p *Plan) breaksImageBuild() bool {
	return exists(filepath.Join(p.module.Dir, "Dockerfile")) && !p.module.HasVendor() &&
		slices.ContainsFunc(p.module.File.Replace, func(r *modfile.Replace) bool {
			return r.Old.Path == ourModule && (filepath.IsAbs(r.New.Path) || strings.HasPrefix(r.New.Path, ".."))
		})
}

var plainWord = regexp.MustCompile(`^[\w./@=:+-]+$`)

// shellWord quotes text for a command that the user will paste.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
