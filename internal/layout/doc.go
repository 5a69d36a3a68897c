// Package layout has only the test that imports run downwards through the table in docs/architecture.md.
package layout
