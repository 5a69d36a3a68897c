package safetensors_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"reflect"
	"testing"

	"github.com/matrixgame/matrixgame/format/safetensors"
)

func file(header, data string) io.Reader {
	return bytes.NewReader(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...))
}

func TestAFileRoundTrips(t *testing.T) {
	want := safetensors.File{
		Tensors:  map[string]safetensors.Tensor{"x": {Shape: []int{1, 2}, Data: []float32{1, -2}}},
		Metadata: map[string]string{"a": "b"},
	}
	var written bytes.Buffer
	if err := safetensors.Write(&written, want); err != nil {
		t.Fatal(err)
	}
	byHand := file(`{"__metadata__":{"a":"b"},"x":{"dtype":"F32","shape":[1,2],"data_offsets":[0,8]}}`, "\x00\x00\x80\x3f\x00\x00\x00\xc0")
	for _, r := range []io.Reader{&written, byHand} {
		if got, err := safetensors.Read(r); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%v, %v", got, err)
		}
	}
	want.Tensors["y"] = safetensors.Tensor{Shape: []int{3}}
	if safetensors.Write(io.Discard, want) == nil {
		t.Error("it wrote a tensor with no data")
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	for name, r := range map[string]io.Reader{
		"empty":      bytes.NewReader(nil),
		"not JSON":   file("{", ""),
		"integers":   file(`{"x":{"dtype":"I32","shape":[1],"data_offsets":[0,4]}}`, "abcd"),
		"short":      file(`{"x":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}}`, "abcd"),
		"overflow":   file(`{"x":{"dtype":"F32","shape":[4611686018427387905],"data_offsets":[0,4]}}`, "abcd"),
		"null entry": file(`{"x":null}`, ""),
	} {
		if _, err := safetensors.Read(r); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
