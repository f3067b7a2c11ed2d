package load

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// Module is a module as the go command sees it from the working directory. It knows which go commands bring in a
// package, since that differs with a vendor directory and in a workspace.
type Module struct {
	// Dir and Path are empty outside any module.
	Dir, Path string
	File      *modfile.File
	// Work is the go.work file in use, or empty.
	Work string
	// Siblings are the workspace's other modules.
	Siblings []*Module

	used     bool // by the workspace
	workFile *modfile.WorkFile
}

// OpenModule returns the module that holds an absolute directory, which need not exist.
func OpenModule(dir string) *Module {
	found, _ := moduleOf(dir)
	m := readModule(found.dir)
	gowork, _ := exec.Command("go", "env", "GOWORK").Output() // Listing packages reports a broken go command.
	work := strings.TrimSpace(string(gowork))
	content, err := os.ReadFile(work)
	if work == "off" || err != nil {
		return m
	}
	if m.workFile, err = modfile.ParseWork(work, content, nil); err != nil {
		return m
	}
	m.Work = work
	for _, use := range m.workFile.Use {
		dir := filepath.Clean(use.Path)
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(filepath.Dir(work), dir)
		}
		if dir == m.Dir {
			m.used = true
		} else {
			m.Siblings = append(m.Siblings, readModule(dir))
		}
	}
	return m
}

func workingModule() *Module {
	wd, _ := os.Getwd()
	return OpenModule(wd)
}

func readModule(dir string) *Module {
	m := &Module{Dir: dir, File: &modfile.File{}}
	if dir != "" {
		m.File = ReadModFile(filepath.Join(dir, "go.mod"))
	}
	if m.File.Module != nil {
		m.Path = m.File.Module.Mod.Path
	}
	return m
}

// ReadModFile returns a go.mod file, which is empty if it cannot be read: the go command says best what is wrong with it.
func ReadModFile(path string) *modfile.File {
	content, _ := os.ReadFile(path)
	if file, err := modfile.Parse(path, content, nil); err == nil {
		return file
	}
	file, _ := modfile.ParseLax(path, content, nil) // It may have a directive of a later Go.
	return cmp.Or(file, &modfile.File{})
}

// Holds reports whether an import path is the module's or lies below it.
func (m *Module) Holds(importPath string) bool {
	return strings.HasPrefix(importPath+"/", m.Path+"/")
}

// Requires reports whether the module's go.mod requires another.
func (m *Module) Requires(path string) bool {
	return slices.ContainsFunc(m.File.Require, func(r *modfile.Require) bool { return r.Mod.Path == path })
}

func (m *Module) replaces(path string) bool {
	return slices.ContainsFunc(m.File.Replace, func(r *modfile.Replace) bool { return r.Old.Path == path })
}

// HowToEnter returns what to do before the go command can list the module's packages from here, or "".
func (m *Module) HowToEnter() string {
	wd, _ := os.Getwd()
	here, _ := moduleOf(wd)
	switch {
	case m.Work != "" && !m.used:
		return "run go work use " + respell(".", m.Dir) + ", or set GOWORK=off"
	case m.Work == "" && here.dir != m.Dir:
		return "run waiter-gen in " + respell(".", m.Dir)
	}
	return ""
}

// HasVendor reports whether the module has a vendor directory of its own.
func (m *Module) HasVendor() bool { return hasVendor(m.Dir) }

func hasVendor(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "vendor", "modules.txt"))
	return err == nil
}

func (m *Module) isVendored() bool { return m.vendorCommand() != "" }

// vendorCommand returns the command that refreshes the vendor directory which the go command reads, if there is one.
func (m *Module) vendorCommand() string {
	switch {
	case m.Work != "" && hasVendor(filepath.Dir(m.Work)):
		return "go work vendor"
	case m.Work == "" && m.HasVendor():
		return "go mod vendor"
	}
	return ""
}

// SyncCommands returns the commands to run in the module once its code has these imports, some of them new.
func (m *Module) SyncCommands(imports []string) []string {
	var commands []string
	if !m.needsWorkspace(imports) {
		commands = append(commands, "go mod tidy")
		if m.Work != "" && filepath.Dir(m.Work) != m.Dir && m.HasVendor() {
			commands = append(commands, "GOWORK=off go mod vendor")
		}
	}
	if m.isVendored() {
		commands = append(commands, m.vendorCommand())
	}
	return commands
}

// needsWorkspace reports whether only go.work says where one of the imports is. go mod tidy does not read that file, and
// would look for the module on the network.
func (m *Module) needsWorkspace(imports []string) bool {
	if m.Work == "" {
		return false
	}
	others := slices.Clone(m.Siblings)
	for _, replace := range m.workFile.Replace {
		others = append(others, &Module{Path: replace.Old.Path})
	}
	return slices.ContainsFunc(others, func(other *Module) bool {
		return !m.replaces(other.Path) && slices.ContainsFunc(imports, func(path string) bool {
			return other.Holds(path) && (!m.Holds(path) || len(other.Path) > len(m.Path))
		})
	})
}

// commandToFetch returns the command that makes a package readable once a Go file imports it. Outside a workspace that
// is not go get, which would also upgrade a module that is required already.
func (m *Module) commandToFetch(importPath string) string {
	switch {
	case m.Work == "":
		return strings.Join(m.SyncCommands(nil), " && ")
	case !m.isVendored():
		return "go get " + importPath
	case slices.ContainsFunc(m.File.Require, func(r *modfile.Require) bool { return (&Module{Path: r.Mod.Path}).Holds(importPath) }):
		return m.vendorCommand()
	}
	return "go get " + importPath + " && " + m.vendorCommand()
}

// howToFetch returns the steps after which a pattern of another module can be listed.
func (m *Module) howToFetch(pattern string) string {
	step := fmt.Sprintf("add import _ %q to a Go file", pattern)
	if strings.Contains(pattern, "...") {
		step = "import the packages that you need in a Go file"
	}
	return step + ", and run " + m.commandToFetch(pattern)
}

// UnvendoredNote returns an addition to the remedy for a missing kind, if a pattern may have missed its package because
// that is not vendored.
func (p *Program) UnvendoredNote() string {
	for _, pattern := range p.Patterns {
		if strings.Contains(pattern.Text, "...") && !isDirectory(pattern.Text) {
			if m := workingModule(); m.isVendored() {
				return fmt.Sprintf(" (%s matches only what is vendored: %s)", pattern.Text, m.howToFetch(pattern.Text))
			}
		}
	}
	return ""
}

// howToReach returns the steps, each ending in ", then ", after which m can import the packages of other.
func (m *Module) howToReach(other moduleDir) string {
	steps := ""
	switch {
	case m.Requires(other.path) || slices.ContainsFunc(m.Siblings, func(sibling *Module) bool { return sibling.Dir == other.dir }):
	case m.Work != "":
		steps = "run go work use " + respell(".", other.dir) + ", then "
	case m.Dir == "":
		return "run waiter-gen in a module that requires it, then "
	default:
		version := "v0.0.0"
		if _, major, _ := module.SplitPathVersion(other.path); major != "" {
			version = module.PathMajorPrefix(major) + ".0.0"
		}
		steps = fmt.Sprintf("run go mod edit -require=%s@%s -replace=%[1]s=%[3]s, then ", other.path, version, Relative(m.Dir, other.dir))
	}
	if m.isVendored() && (m.Work == "" || steps != "") {
		steps += "import it in a Go file if none does and run " + m.vendorCommand() + ", then "
	}
	return steps
}

// Relative returns the way from one absolute directory to a path, as the go command takes it: ./api or ../../api.
func Relative(from, to string) string {
	way, err := filepath.Rel(from, to)
	if err != nil {
		return filepath.ToSlash(to)
	}
	if !isDirectory(way) {
		way = "./" + way
	}
	return filepath.ToSlash(way)
}
