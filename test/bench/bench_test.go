package main

import (
	"io"
	"os"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	if os.Getenv(workerVariable) != "" {
		main()
		return
	}
	m.Run()
}

// Each row fails by itself if its work was not done. Nothing here depends on how long that took.
func TestEveryRowRuns(t *testing.T) {
	var table strings.Builder
	if err := run(t.Context(), []string{"-tiny", "-markdown"}, &table, t.Output()); err != nil {
		t.Fatal(err)
	}
	for _, name := range rowNames() {
		if !strings.Contains(table.String(), "\n| "+name+" | ") {
			t.Errorf("the table lacks the row %s:\n%s", name, &table)
		}
	}
}

func TestUnknownRowNamesTheChoices(t *testing.T) {
	err := run(t.Context(), []string{"-rows", "holds,wake"}, io.Discard, io.Discard)
	if err == nil || !strings.Contains(err.Error(), `"wake"`) || !strings.Contains(err.Error(), "wakeup") {
		t.Errorf("got %v, want an error with the mistake and the choices", err)
	}
}

func TestTableJudgesTargets(t *testing.T) {
	results := table{{"row", []line{
		compare("a", seconds(0.0012), "floor", seconds(0.001)).within(1.1),
		compare("b", seconds(0.25), "peer", seconds(3)).fasterBy(10),
		compare("c", seconds(0.5), "peer", seconds(3)).fasterBy(10),
		compare("d", bytesUsed(1<<20), "peer", bytesUsed(2<<20)).within(0.5),
		figure("e", count(999)).exactly(1000),
		figure("f", count(7)).atMost(10),
		figure("g", count(12345)),
	}}}
	const want = `| Row | Measure | waiter-gen | Compared with | Ratio | Target | Met |
|---|---|--:|---|--:|---|---|
| row | a | 1.20 ms | floor: 1.00 ms | 1.20× | ≤ 1.1× | **no** |
|  | b | 250 ms | peer: 3.00 s | 12.0× faster | ≥ 10× faster | yes |
|  | c | 500 ms | peer: 3.00 s | 6.00× faster | ≥ 10× faster | **no** |
|  | d | 1.00 MiB | peer: 2.00 MiB | 0.50× | ≤ 0.5× | yes |
|  | e | 999 |  |  | 1,000 | **no** |
|  | f | 7 |  |  | ≤ 10 | yes |
|  | g | 12,345 |  |  |  |  |
`
	var got strings.Builder
	if err := results.writeMarkdown(&got); err != nil || got.String() != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, &got, want)
	}
}
