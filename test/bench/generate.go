package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"text/template"
)

const (
	appsAPI    = "k8s.io/api/apps/v1"
	outputFile = "zz_generated.waiters.go"
)

// generator is a program, with a pattern that its output matches once for each kind.
type generator struct {
	program  string
	outputTo func(dir string) []string
	perKind  *regexp.Regexp
}

var (
	waiterGen = generator{
		"waiter-gen",
		func(dir string) []string { return []string{"--output-dir", dir} },
		regexp.MustCompile(`(?m)^func WaitFor\w+Deleted\(`),
	}
	listerGen = generator{
		"lister-gen",
		func(dir string) []string {
			return []string{"--output-dir", dir, "--output-pkg", workspaceModule + "/" + dir}
		},
		regexp.MustCompile(`(?m)^func New\w+Lister\(`),
	}
	controllerGen = generator{
		"controller-gen",
		func(dir string) []string { return []string{"output:dir=./" + dir} },
		regexp.MustCompile(`(?m)^func \(in \*\w+List\) DeepCopyObject\(`),
	}
)

// generate writes to dir. The sample's Finished is the number of kinds in the output.
func (w *workspace) generate(ctx context.Context, g generator, dir string, args ...string) (sample, error) {
	s, err := w.measure(ctx, g.program, append(g.outputTo(dir), args...)...)
	if err != nil {
		return s, err
	}
	source, err := w.read(dir)
	if s.Finished = count(len(g.perKind.FindAllIndex(source, -1))); err == nil && s.Finished == 0 {
		err = errors.New("the output covers no kind")
	}
	return s, err
}

func (b *bench) generating(ctx context.Context, g generator, result *sample, args ...string) contender {
	return contender{g.program, result, func() (sample, error) {
		return b.workspace.generate(ctx, g, b.workspace.newOutput(), args...)
	}}
}

// listing is the floor: every generator asks the go command where the packages are.
func (b *bench) listing(ctx context.Context, result *sample, pattern string) contender {
	return contender{"go list", result, func() (sample, error) { return b.workspace.measure(ctx, "go", "list", "-find", pattern) }}
}

func (b *bench) generateAPI(ctx context.Context) ([]line, error) {
	var ours, peer, floor sample
	err := race(b.fewRounds,
		b.generating(ctx, waiterGen, &ours, "--layout", "versioned", "--controller-runtime", b.wholeAPI),
		b.generating(ctx, listerGen, &peer, b.wholeAPI),
		b.listing(ctx, &floor, b.wholeAPI))
	// The two disagree on a few types that lack a list or a marker.
	if err == nil && ours.Finished < peer.Finished*0.9 {
		err = fmt.Errorf("we covered %v kinds, and lister-gen %v", ours.Finished, peer.Finished)
	}
	return []line{
		compare("Kinds generated for "+b.wholeAPI, ours.Finished, "lister-gen", peer.Finished),
		compare("Time", ours.Time, "lister-gen", peer.Time).fasterBy(10),
		compare("Time", ours.Time, "go list", floor.Time),
		compare("Peak memory", ours.Memory, "lister-gen", peer.Memory).within(0.2),
		compare("Peak memory", ours.Memory, "go list", floor.Memory),
	}, err
}

func (b *bench) generatePackage(ctx context.Context) ([]line, error) {
	var ours, peer, floor sample
	err := race(b.someRounds,
		b.generating(ctx, waiterGen, &ours, "--controller-runtime", appsAPI),
		b.generating(ctx, controllerGen, &peer, "object", "paths="+appsAPI),
		b.listing(ctx, &floor, appsAPI))
	if err == nil && ours.Finished != peer.Finished {
		err = fmt.Errorf("we covered %v kinds, and controller-gen %v", ours.Finished, peer.Finished)
	}
	return []line{
		compare("Time for "+appsAPI, ours.Time, "controller-gen object", peer.Time).fasterBy(4),
		compare("Time", ours.Time, "go list", floor.Time),
	}, err
}

//go:embed synthetic.go.tmpl
var syntheticAPI string

// generateScale puts all kinds in one package, where anything quadratic shows most.
func (b *bench) generateScale(ctx context.Context) ([]line, error) {
	sizes, results := [2]int{b.syntheticKinds, b.syntheticKinds * growth}, [2]sample{}
	var contenders []contender
	for i, n := range sizes {
		var source bytes.Buffer
		if err := template.Must(template.New("").Parse(syntheticAPI)).Execute(&source, n); err != nil {
			return nil, err
		}
		dir := fmt.Sprintf("./synthetic%d/v1", n)
		if err := b.workspace.write(dir+"/types.go", source.Bytes()); err != nil {
			return nil, err
		}
		contenders = append(contenders, b.generating(ctx, waiterGen, &results[i], "--controller-runtime", dir))
	}
	err := race(b.fewRounds, contenders...)
	few, many := results[0], results[1]
	if err == nil && (few.Finished != count(sizes[0]) || many.Finished != count(sizes[1])) {
		err = fmt.Errorf("we covered %v and %v kinds, want %v", few.Finished, many.Finished, sizes)
	}
	smaller := few.Finished.String() + " kinds"
	return []line{
		compare(fmt.Sprintf("Time for %v synthetic kinds", many.Finished), many.Time, smaller, few.Time).within(12),
		compare("Peak memory", many.Memory, smaller, few.Memory).within(12),
	}, err
}

// output takes the cost of a kind as the difference between a package of many and a package of one.
func (b *bench) output(ctx context.Context) ([]line, error) {
	w := b.workspace
	var kinds, lines [2]count
	var builds [2]sample
	var contenders []contender
	for i, args := range [][]string{{"--kinds", "Deployment", appsAPI}, b.compiledAPIs} {
		dir := w.newOutput()
		s, err := w.generate(ctx, waiterGen, dir, args...)
		if err != nil {
			return nil, err
		}
		source, err := w.read(dir)
		if err != nil {
			return nil, err
		}
		kinds[i], lines[i] = s.Finished, count(bytes.Count(source, []byte("\n")))
		if _, err := w.compile(ctx, source); err != nil { // Compiles the dependencies.
			return nil, err
		}
		contenders = append(contenders, contender{"go build", &builds[i], func() (sample, error) { return w.compile(ctx, source) }})
	}
	if err := race(b.fewRounds, contenders...); err != nil {
		return nil, err
	}
	rewritten, err := w.rewrites(ctx)
	added := kinds[1] - kinds[0]
	return []line{
		figure(fmt.Sprintf("Generated lines per kind, over %v built-in kinds", kinds[1]), (lines[1]-lines[0])/added),
		figure("Added compile time per kind", (builds[1].Time-builds[0].Time)/seconds(added)),
		figure("Added compiler CPU per kind", (builds[1].CPU-builds[0].CPU)/seconds(added)),
		figure("Time of go build for a package of one kind", builds[0].Time),
		figure("Unchanged files that a second run rewrites", rewritten).exactly(0),
	}, err
}

// compile builds source as a package that the build cache has not seen.
func (w *workspace) compile(ctx context.Context, source []byte) (sample, error) {
	dir := w.newOutput()
	if err := w.write(filepath.Join(dir, outputFile), source); err != nil {
		return sample{}, err
	}
	return w.measure(ctx, "go", "build", "./"+dir)
}

func (w *workspace) rewrites(ctx context.Context) (count, error) {
	dir := w.newOutput()
	var files [2]os.FileInfo
	for i := range files {
		_, err := w.generate(ctx, waiterGen, dir, appsAPI)
		if err != nil {
			return 0, err
		}
		if files[i], err = os.Stat(filepath.Join(w.dir, dir, outputFile)); err != nil {
			return 0, err
		}
	}
	if os.SameFile(files[0], files[1]) && files[0].ModTime().Equal(files[1].ModTime()) {
		return 0, nil
	}
	return 1, nil
}
