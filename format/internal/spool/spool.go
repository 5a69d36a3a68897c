// Package spool gives a stream a size and random access, on disk rather than in memory.
package spool

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// A File is a temporary file that disappears when it is closed.
type File struct {
	*os.File
	Size     int64
	unlinked bool
}

// Copy reads r to its end, into a file in the system's temporary folder.
func Copy(r io.Reader) (*File, error) {
	temporary, err := os.CreateTemp("", "matrixgame-*")
	if err != nil {
		return nil, err
	}
	// Where an open file can lose its name, not even a killed process leaves it behind.
	f := &File{File: temporary, unlinked: os.Remove(temporary.Name()) == nil}
	if f.Size, err = io.Copy(temporary, r); err != nil {
		return nil, errors.Join(fmt.Errorf("copying to a temporary file: %w", err), f.Close())
	}
	return f, nil
}

// Close closes and removes the file.
func (f *File) Close() error {
	err := f.File.Close()
	if f.unlinked {
		return err
	}
	return errors.Join(err, os.Remove(f.Name()))
}
