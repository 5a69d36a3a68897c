// Package tensorboard encodes scalars as TensorBoard's event files have them: Event messages, each in
// a TFRecord. A file is Header and then any number of Scalars, and its name must hold "tfevents".
package tensorboard

import (
	"encoding/binary"
	"hash/crc32"
	"maps"
	"math"
	"math/bits"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of Event, Summary and Summary.Value.
const (
	eventWallTime, eventStep, eventFileVersion, eventSummary = 1, 2, 3, 5
	summaryValue                                             = 1
	valueTag, valueSimple                                    = 1, 2
)

// Header begins a file, at a time in seconds since 1970.
func Header(time float64) []byte {
	return record(nested(event(time), eventFileVersion, []byte("brain.Event:2")))
}

// Scalars is the values of some series at one step.
func Scalars(time float64, step int, scalars map[string]float64) []byte {
	var summary []byte
	for _, tag := range slices.Sorted(maps.Keys(scalars)) {
		value := protowire.AppendTag(nested(nil, valueTag, []byte(tag)), valueSimple, protowire.Fixed32Type)
		summary = nested(summary, summaryValue, protowire.AppendFixed32(value, math.Float32bits(float32(scalars[tag]))))
	}
	message := protowire.AppendVarint(protowire.AppendTag(event(time), eventStep, protowire.VarintType), uint64(step))
	return record(nested(message, eventSummary, summary))
}

func event(time float64) []byte {
	return protowire.AppendFixed64(protowire.AppendTag(nil, eventWallTime, protowire.Fixed64Type), math.Float64bits(time))
}

func nested(message []byte, field protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), content)
}

func record(message []byte) []byte {
	return slices.Concat(checked(binary.LittleEndian.AppendUint64(nil, uint64(len(message)))), checked(message))
}

// checked appends TFRecord's masked checksum.
func checked(data []byte) []byte {
	sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	return binary.LittleEndian.AppendUint32(data, bits.RotateLeft32(sum, -15)+0xa282ead8)
}
