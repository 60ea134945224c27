package tui

import (
	"testing"

	"github.com/gdamore/tcell/v2"
)

type countingScreen struct {
	tcell.Screen
	puts int
}

func (s *countingScreen) Put(x, y int, text string, style tcell.Style) (string, int) {
	s.puts++
	return s.Screen.Put(x, y, text, style)
}

func TestOnlyChangedCellsAreSent(t *testing.T) {
	terminal := &countingScreen{Screen: tcell.NewSimulationScreen("")}
	if err := terminal.Init(); err != nil {
		t.Fatal(err)
	}
	defer terminal.Fini()
	screen := &steadyScreen{Screen: terminal}
	for _, frame := range []struct {
		last string
		want int
	}{{"a", 2}, {"a", 0}, {"b", 1}} {
		terminal.puts = 0
		screen.Clear()
		screen.Fill(' ', tcell.StyleDefault)
		screen.Put(0, 0, "界", tcell.StyleDefault)
		screen.Put(2, 0, frame.last, tcell.StyleDefault)
		if screen.Show(); terminal.puts != frame.want {
			t.Errorf("the frame that ends in %q sent %d cells, want %d", frame.last, terminal.puts, frame.want)
		}
	}
}

func TestAResizeRepaintsBlankCellsToo(t *testing.T) {
	terminal := tcell.NewSimulationScreen("")
	if err := terminal.Init(); err != nil {
		t.Fatal(err)
	}
	defer terminal.Fini()
	screen := &steadyScreen{Screen: terminal}
	for _, width := range []int{4, 8} {
		terminal.SetSize(width, 1)
		screen.Clear()
		screen.Show()
		if cells, _, _ := terminal.GetContents(); string(cells[width-1].Bytes) != " " {
			t.Errorf("at width %d the last cell was sent as %q", width, cells[width-1].Bytes)
		}
	}
}
