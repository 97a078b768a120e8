package modelfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Arrays are in version 1.0 of NumPy's format, as little-endian doubles or 32-bit integers in
// row-major order. Only that subset is read: the general reader for Go links an unpickler and
// panics on a damaged header.
const (
	npyMagic  = "\x93NUMPY\x01\x00"
	npyFloats = "{'descr': '<f8', 'fortran_order': False, 'shape': ("
	npyInts   = "{'descr': '<i4', 'fortran_order': False, 'shape': ("
	npyChunk  = 1 << 13 // numbers converted at a time
)

func (a array) write(w io.Writer) error {
	header := npyFloats
	if a.ints != nil {
		header = npyInts
	}
	for _, n := range a.shape {
		header += strconv.Itoa(n) + ","
	}
	header += "), }"
	header += strings.Repeat(" ", 63-(len(npyMagic)+2+len(header))%64) + "\n"
	start := binary.LittleEndian.AppendUint16([]byte(npyMagic), uint16(len(header)))
	if _, err := w.Write(append(start, header...)); err != nil {
		return err
	}
	return errors.Join(writeNumbers(w, a.floats), writeNumbers(w, a.ints))
}

func writeNumbers[T float64 | int32](w io.Writer, numbers []T) error {
	for chunk := range slices.Chunk(numbers, npyChunk) {
		if err := binary.Write(w, binary.LittleEndian, chunk); err != nil {
			return err
		}
	}
	return nil
}

// readArray reads an array of at most size bytes.
func readArray(r io.Reader, size int) (array, error) {
	var start struct {
		Magic  [len(npyMagic)]byte
		Length uint16
	}
	if err := binary.Read(r, binary.LittleEndian, &start); err != nil || string(start.Magic[:]) != npyMagic {
		return array{}, errors.New("it is not a NumPy array")
	}
	header := make([]byte, start.Length)
	if _, err := io.ReadFull(r, header); err != nil {
		return array{}, err
	}
	shape, isFloat := strings.CutPrefix(string(header), npyFloats)
	shape, isInt := strings.CutPrefix(shape, npyInts)
	if isFloat == isInt {
		return array{}, errors.New("it holds neither float64 nor int32 in row-major order")
	}
	shape, _, _ = strings.Cut(shape, ")")
	var a array
	count := 1
	for field := range strings.FieldsSeq(strings.ReplaceAll(shape, ",", " ")) {
		n, err := strconv.Atoi(field)
		if err != nil || n < 0 || n > maxBytes || n > 0 && count > size/4/n {
			return array{}, fmt.Errorf("its shape %q does not fit its size", shape)
		}
		a.shape, count = append(a.shape, n), count*n
	}
	var err error
	if isFloat {
		a.floats, err = readNumbers[float64](r, count)
	} else {
		a.ints, err = readNumbers[int32](r, count)
	}
	return a, err
}

func readNumbers[T float64 | int32](r io.Reader, count int) ([]T, error) {
	numbers := make([]T, count)
	for chunk := range slices.Chunk(numbers, npyChunk) {
		if err := binary.Read(r, binary.LittleEndian, chunk); err != nil {
			return nil, err
		}
	}
	return numbers, nil
}
