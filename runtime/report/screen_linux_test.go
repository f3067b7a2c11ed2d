package report

import (
	"os"
	"testing"
)

func TestPseudoTerminalWithoutASize(t *testing.T) {
	pty, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = pty.Close() })

	screen := screenOf(pty, func(string) string { return "" })
	if screen == nil {
		t.Fatal("a pseudo-terminal was not taken for a terminal")
	}
	if width, height := screen.area(); width != 79 || height != 23 {
		t.Errorf("area is %d by %d, want 79 by 23", width, height)
	}
}
