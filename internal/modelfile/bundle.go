// Package modelfile reads and writes the model file: a zip of model.json and NumPy arrays. It is
// checksummed, nothing in it is executed, and the same contents give the same bytes.
package modelfile

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Any stands for a length that a shape check leaves open.
const Any = -1

// Error says that a file is not a model that this release can open.
type Error struct{ Cause string }

func (e *Error) Error() string { return "not a usable model file: " + e.Cause }

// Bundle is the contents of a model file: JSON values and arrays, by name. Its first failure
// sticks, and from then on it returns nothing, so a caller may take many parts and check Err
// once, before it uses them.
type Bundle struct {
	prefix string
	*contents
}

type contents struct {
	values map[string]json.RawMessage
	arrays map[string]array
	err    error
}

// array holds either kind of number, row-major.
type array struct {
	shape  []int
	floats []float64
	ints   []int32
}

// New returns an empty bundle.
func New() *Bundle {
	return &Bundle{contents: &contents{values: map[string]json.RawMessage{}, arrays: map[string]array{}}}
}

// Sub returns the part of the bundle whose names start with name and a full stop.
func (b *Bundle) Sub(name string) *Bundle {
	return &Bundle{prefix: b.prefix + name + ".", contents: b.contents}
}

// Err returns the first failure.
func (b *Bundle) Err() error { return b.err }

// Require records a failure with the given cause unless ok, and reports whether all is still well.
func (b *Bundle) Require(ok bool, format string, args ...any) bool {
	if !ok && b.err == nil {
		b.err = &Error{fmt.Sprintf(format, args...)}
	}
	return b.err == nil
}

// Has reports whether there is a value or an array of that name.
func (b *Bundle) Has(name string) bool {
	_, isValue := b.values[b.prefix+name]
	_, isArray := b.arrays[b.prefix+name]
	return isValue || isArray
}

// PutValue stores value in model.json. Its numbers must be finite.
func (b *Bundle) PutValue(name string, value any) {
	text, err := json.Marshal(value)
	b.Require(err == nil, "%s%s: %v", b.prefix, name, err)
	b.values[b.prefix+name] = text
}

// Value reads the named value into the variable that into points to.
func (b *Bundle) Value(name string, into any) {
	text, found := b.values[b.prefix+name]
	if b.Require(found, "it lacks %s%s", b.prefix, name) {
		err := json.Unmarshal(text, into)
		b.Require(err == nil, "%s%s: %v", b.prefix, name, err)
	}
}

// PutFloats stores row-major data, without copying. With no shape it is a vector.
func (b *Bundle) PutFloats(name string, data []float64, shape ...int) {
	if len(shape) == 0 {
		shape = []int{len(data)}
	}
	b.arrays[b.prefix+name] = array{shape: shape, floats: data}
}

// PutInts stores a vector of integers, without copying.
func (b *Bundle) PutInts(name string, data []int32) {
	b.arrays[b.prefix+name] = array{shape: []int{len(data)}, ints: data}
}

// Floats returns the named array, which must have the given shape.
func (b *Bundle) Floats(name string, shape ...int) []float64 {
	a := b.array(name, shape)
	b.Require(len(a.ints) == 0, "%s%s holds integers", b.prefix, name)
	return a.floats
}

// Ints returns the named vector, which must have n values, each in [0, limit).
func (b *Bundle) Ints(name string, n, limit int) []int32 {
	a := b.array(name, []int{n})
	outside := slices.ContainsFunc(a.ints, func(v int32) bool { return v < 0 || int(v) >= limit })
	if !b.Require(len(a.floats) == 0 && !outside, "%s%s must hold integers below %d", b.prefix, name, limit) {
		return nil
	}
	return a.ints
}

func (b *Bundle) array(name string, shape []int) array {
	a, found := b.arrays[b.prefix+name]
	b.Require(found, "it lacks %s%s", b.prefix, name)
	fits := slices.EqualFunc(a.shape, shape, func(got, want int) bool { return want == Any || got == want })
	if !b.Require(fits, "%s%s has shape %v, not %v", b.prefix, name, a.shape, shape) {
		return array{}
	}
	return a
}

// RenameValue gives a value another name, if there is one.
func (b *Bundle) RenameValue(from, to string) {
	if value, found := b.values[b.prefix+from]; found {
		b.values[b.prefix+to] = value
		delete(b.values, b.prefix+from)
	}
}
