package progress

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vbauerster/mpb/v8"
)

func TestNoBarOffATerminal(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	bar := New(file, "work")
	bar.Set(0.5)
	bar.Close()
	if bar != nil {
		t.Error("a file got a bar")
	}
}

// A screen hands over each frame that someone is waiting for.
type screen chan string

func (s screen) Write(p []byte) (int, error) {
	select {
	case s <- string(p):
	default:
	}
	return len(p), nil
}

func TestBarShowsWorkDoneBeforeItAppeared(t *testing.T) {
	frames := make(screen, 1)
	bar := &Bar{timer: time.NewTimer(time.Hour)}
	defer bar.Close()
	bar.Set(0.25)
	bar.show("work", time.Now(), mpb.WithOutput(frames), mpb.ForceAutoRefresh())
	if frame := <-frames; !strings.Contains(frame, "work") || !strings.Contains(frame, "25") {
		t.Errorf("the first frame is %q", frame)
	}
}

func TestClosedBarNeverAppears(t *testing.T) {
	bar := &Bar{timer: time.NewTimer(time.Hour)}
	bar.Close()
	bar.show("work", time.Now())
	if bar.bar != nil {
		t.Error("the bar appeared")
	}
}

func TestLiveFiguresStayText(t *testing.T) {
	frames := make(screen, 1)
	bar := &Bar{timer: time.NewTimer(time.Hour)}
	defer bar.Close()
	for _, gap := range []float64{1, 1e-3, math.NaN(), 1e-7} {
		bar.Plot(gap, "gap\x1b[2J\nx")
	}
	bar.show("work", time.Now(), mpb.WithOutput(frames), mpb.ForceAutoRefresh(), mpb.WithWidth(80))
	if frame := <-frames; !strings.Contains(frame, "█▅▁ gap [2J x") {
		t.Errorf("the first frame is %q", frame)
	}
}

func TestSparklineSpansTheWholeRun(t *testing.T) {
	var s sparkline
	for k := range 1024 {
		s.add(math.Exp(float64(k) / 100))
	}
	if got := s.String(); got != "▁▁▂▂▃▃▄▄▅▅▆▆▇▇██" {
		t.Errorf("a steady rise is %s", got)
	}
}
