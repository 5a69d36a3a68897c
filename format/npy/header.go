package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Magic opens every .npy file.
const Magic = "\x93NUMPY"

// maxHeader is far above any header of a numeric array, and keeps a false length harmless.
const maxHeader = 1 << 16

// ErrEmpty is the error for an array with no elements.
var ErrEmpty = errors.New("the array is empty")

var errHeader = errors.New("the .npy header is damaged")

// A header describes the array that follows it.
type header struct {
	dtype   dtype
	fortran bool
	shape   []int
	length  int64 // of the header itself, in bytes
}

// readHeader leaves r at the array's first element. It checks the array against size, the
// length of the whole file, so that the shape is safe to allocate by.
func readHeader(r io.Reader, size int64) (header, error) {
	text, length, err := readDictionary(r)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return header{}, errors.New("the file is truncated: it ends inside the .npy header")
	}
	if err != nil {
		return header{}, err
	}
	h, err := parseDictionary(text)
	if err != nil {
		return header{}, err
	}
	h.length = length
	return h, h.checkSize(size - length)
}

func readDictionary(r io.Reader) (text string, length int64, err error) {
	var start [len(Magic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil {
		return "", 0, err
	}
	if string(start[:len(Magic)]) != Magic {
		return "", 0, errors.New("not a .npy file")
	}
	var field [4]byte
	width := len(field)
	switch major := start[len(Magic)]; major {
	case 1:
		width = 2
	case 2, 3:
	default:
		return "", 0, fmt.Errorf(".npy format version %d is not supported: only 1 to 3 are", major)
	}
	if _, err := io.ReadFull(r, field[:width]); err != nil {
		return "", 0, err
	}
	n := binary.LittleEndian.Uint32(field[:])
	if n > maxHeader {
		return "", 0, fmt.Errorf("%w: it claims to be %d bytes long", errHeader, n)
	}
	dictionary := make([]byte, n)
	_, err = io.ReadFull(r, dictionary)
	return string(dictionary), int64(len(start) + width + len(dictionary)), err
}

// parseDictionary reads a Python literal such as
//
//	{'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }
func parseDictionary(text string) (header, error) {
	// The pattern is compiled here so that programs which read no array do not pay for it.
	entry := regexp.MustCompile(`'(\w+)'\s*:\s*('[^']*'|\([^)]*\)|\w+|\[)`)
	values := map[string]string{}
	for _, match := range entry.FindAllStringSubmatch(strings.ReplaceAll(text, `"`, "'"), -1) {
		values[match[1]] = match[2]
	}
	descr, order, shape := values["descr"], values["fortran_order"], values["shape"]
	if descr == "[" {
		return header{}, errors.New("the array has named fields (a structured dtype): payoffs must be plain real numbers")
	}
	if descr == "" || order != "True" && order != "False" || !strings.HasPrefix(shape, "(") {
		return header{}, errHeader
	}
	h := header{fortran: order == "True"}
	for field := range strings.FieldsSeq(strings.ReplaceAll(strings.Trim(shape, "()"), ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 wrote 3L
		if err != nil || n < 0 {
			return header{}, fmt.Errorf("%w: its shape is %q", errHeader, shape)
		}
		h.shape = append(h.shape, n)
	}
	var err error
	h.dtype, err = parseDtype(strings.Trim(descr, "'"))
	return h, err
}

func (h header) checkSize(held int64) error {
	if slices.Contains(h.shape, 0) {
		return fmt.Errorf("%w: its shape is %s", ErrEmpty, tuple(h.shape))
	}
	promised := int64(h.dtype.size)
	for _, n := range h.shape {
		if promised > math.MaxInt/int64(n) {
			return fmt.Errorf("%w: no file can hold shape %s", errHeader, tuple(h.shape))
		}
		promised *= int64(n)
	}
	switch {
	case promised > held:
		return fmt.Errorf("the file is truncated: shape %s needs %d bytes of data, and it holds %d", tuple(h.shape), promised, held)
	case promised < held:
		// Repeated calls of numpy.save on one file do this, and the later games would be lost.
		return fmt.Errorf("%d bytes follow the array of shape %s: save one array a file, and join games with numpy.stack",
			held-promised, tuple(h.shape))
	}
	return nil
}

// tuple writes a shape as Python does.
func tuple(shape []int) string {
	fields := make([]string, len(shape))
	for i, n := range shape {
		fields[i] = strconv.Itoa(n)
	}
	if len(shape) == 1 {
		return "(" + fields[0] + ",)"
	}
	return "(" + strings.Join(fields, ", ") + ")"
}
