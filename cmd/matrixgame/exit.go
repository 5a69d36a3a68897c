package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

const (
	exitDone        = 0
	exitFailure     = 1
	exitUsage       = 2
	exitUnsolved    = 3   // results are written, but some game is invalid or missed its tolerance
	exitInterrupted = 130 // as shells report a process that Ctrl-C ended
)

// A usageError is a command line that is wrong whatever the input holds.
type usageError struct{ error }

// errUnsolved follows the messages that say which games failed.
var errUnsolved = errors.New("some games are not solved")

// exit reports how a command ended, and returns its exit status.
func (c *console) exit(err error) int {
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errUnsolved):
		return exitUnsolved
	case errors.Is(err, context.Canceled):
		c.warn("interrupted")
		return exitInterrupted
	case errors.As(err, &usageError{}):
		c.warn("%v", err)
		c.warn("for usage, add --help")
		return exitUsage
	default:
		c.warn("%v", err)
		return exitFailure
	}
}

// interruptible returns a context that Ctrl-C ends. A second Ctrl-C ends the process.
// Call it once the input is open: until then there is nothing to tidy, and a read from a
// terminal or a pipe would not notice the context.
func interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
