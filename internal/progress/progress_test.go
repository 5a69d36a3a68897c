package progress

import (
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
