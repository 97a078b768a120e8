package read

import (
	"bytes"
	"encoding/base64"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
)

// An arrowType is what Parquet's own types cannot say of a column. pandas, polars and Arrow keep it
// in the file's metadata, as the schema message of Arrow's IPC format.
type arrowType struct {
	tick     time.Duration // of a duration, which Parquet stores as a bare integer
	category bool
	ordered  bool
}

// Places in the tables of Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader       = 2
	schemaFields        = 1
	fieldName           = 0
	fieldTypeTag        = 2
	fieldType           = 3
	fieldDictionary     = 4
	dictionaryIsOrdered = 2
	durationUnit        = 0

	durationTag = 18
)

func slot(place int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*place) }

func child(t *flatbuffers.Table, place int) (found flatbuffers.Table, ok bool) {
	offset := flatbuffers.UOffsetT(t.Offset(slot(place)))
	if offset != 0 {
		t.Union(&found, offset)
	}
	return found, offset != 0
}

// arrowTypes returns the types of a file's columns, by name. It panics on a damaged schema.
func arrowTypes(file *parquet.File) (map[string]arrowType, error) {
	encoded, _ := file.Lookup("ARROW:schema")
	content, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(content) == 0 {
		return nil, err
	}
	content = bytes.TrimPrefix(content, []byte("\xff\xff\xff\xff"))[4:] // past the message's length
	schema, _ := child(&flatbuffers.Table{Bytes: content, Pos: flatbuffers.GetUOffsetT(content)}, messageHeader)
	fields := flatbuffers.UOffsetT(schema.Offset(slot(schemaFields)))
	types := map[string]arrowType{}
	for j := range schema.VectorLen(fields) {
		field := flatbuffers.Table{Bytes: content, Pos: schema.Indirect(schema.Vector(fields) + flatbuffers.UOffsetT(4*j))}
		var t arrowType
		if field.GetByteSlot(slot(fieldTypeTag), 0) == durationTag {
			duration, _ := child(&field, fieldType)
			t.tick = [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}[duration.GetInt16Slot(slot(durationUnit), 1)]
		}
		if dictionary, ok := child(&field, fieldDictionary); ok {
			t.category, t.ordered = true, dictionary.GetBoolSlot(slot(dictionaryIsOrdered), false)
		}
		if name := field.Offset(slot(fieldName)); name != 0 {
			types[field.String(field.Pos+flatbuffers.UOffsetT(name))] = t
		}
	}
	return types, nil
}
