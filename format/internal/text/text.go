// Package text turns the bytes of a file into a string.
package text

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// CheckEncoding reports a name that is neither empty nor that of an encoding.
func CheckEncoding(name string) error {
	if known, _ := charset.Lookup(name); known == nil && name != "" {
		return fmt.Errorf("the encoding %q is unknown: give one such as utf-8, windows-1251 or shift_jis", name)
	}
	return nil
}

// Decode goes by a byte-order mark, or else by the encoding that is named. With neither, the
// text is UTF-8 or Windows-1252.
func Decode(data []byte, encoding string) (string, error) {
	// The library looks at only a kilobyte, and the ASCII at the start would tell it nothing.
	first := max(0, slices.IndexFunc(data, func(b byte) bool { return b >= utf8.RuneSelf }))
	sample := slices.Concat(data[first:min(len(data), first+1024)], []byte("\n"))
	found, _, _ := charset.DetermineEncoding(sample, "text/plain; charset="+encoding)
	decoded, err := found.NewDecoder().Bytes(data)
	return strings.TrimPrefix(string(decoded), "\ufeff"), err
}

// Read decodes all of r. It fails with tooLong if there are more than limit bytes.
func Read(r io.Reader, encoding string, limit int64, tooLong error) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(data)) > limit {
		return "", tooLong
	}
	return Decode(data, encoding)
}
