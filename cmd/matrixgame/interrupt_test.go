//go:build unix

package main

import (
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestInterruptLeavesNoFile(t *testing.T) {
	// With a listener of its own, the test survives the signals that come before the command's.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt)
	defer signal.Stop(caught)

	dir := t.TempDir()
	var stdout, stderr strings.Builder
	done := make(chan int)
	go func() {
		done <- run([]string{
			"solve", "random(games=4,rows=30,cols=30)", "--method", "rm", "--iterations", "2000000000", "-o", filepath.Join(dir, "out.npz"),
		}, &stdout, &stderr)
	}()
	for {
		select {
		case <-time.After(20 * time.Millisecond):
			if err := syscall.Kill(os.Getpid(), syscall.SIGINT); err != nil {
				t.Fatal(err)
			}
			<-caught
		case status := <-done:
			if left, _ := os.ReadDir(dir); status != exitInterrupted || len(left) > 0 || stdout.Len() > 0 {
				t.Errorf("exit status %d, files %v, output %q, messages %q", status, left, &stdout, &stderr)
			}
			return
		}
	}
}
