package modelfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
)

func example(tb testing.TB) []byte {
	b := New()
	b.Sub("part").PutFloats("matrix", []float64{1, 2, 3, 4, 5, 0.1}, 2, 3)
	b.PutInts("order", []int32{2, 0, 1})
	b.PutFloats("empty", nil)
	b.PutValue("name", "<b>")
	var file bytes.Buffer
	if err := b.Write(&file); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

func read(file []byte) (*Bundle, error) { return Read(bytes.NewReader(file), int64(len(file))) }

func TestRoundTrip(t *testing.T) {
	b, err := read(example(t))
	if err != nil {
		t.Fatal(err)
	}
	var name string
	b.Value("name", &name)
	matrix, order, empty := b.Sub("part").Matrix("matrix", Any, 3), b.Ints("order", 3, 3), b.Floats("empty", 0)
	if b.Err() != nil || name != "<b>" || matrix.At(1, 2) != 0.1 || !slices.Equal(order, []int32{2, 0, 1}) || len(empty) != 0 {
		t.Errorf("read %q, %v, %v, %v: %v", name, matrix, order, empty, b.Err())
	}
	if !bytes.Equal(example(t), example(t)) {
		t.Error("the same bundle gave other bytes")
	}
}

func TestWrongPartsAreErrors(t *testing.T) {
	for want, take := range map[string]func(*Bundle){
		"lacks other":      func(b *Bundle) { b.Floats("other", 1) },
		"has shape [2 3]":  func(b *Bundle) { b.Matrix("part.matrix", 3, 2) },
		"integers below 2": func(b *Bundle) { b.Ints("order", 3, 2) },
		"holds integers":   func(b *Bundle) { b.Floats("order", 3) },
	} {
		b, _ := read(example(t))
		if take(b); b.Err() == nil || !strings.Contains(b.Err().Error(), want) {
			t.Errorf("got %v, want %q", b.Err(), want)
		}
	}
}

func TestDamageIsFound(t *testing.T) {
	file := example(t)
	flipped := bytes.Clone(file)
	flipped[bytes.LastIndex(file, []byte(npyMagic))+130] ^= 1
	for want, damaged := range map[string][]byte{
		"cut short":      file[:len(file)/2],
		"checksum":       flipped,
		"version 3":      zipOf(manifest, []byte(`{"format_version": 3}`)),
		"past the limit": zipOf("big.npy", make([]byte, 8<<20)),
	} {
		if _, err := read(damaged); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func zipOf(name string, content []byte) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	member, _ := archive.Create(name)
	_, _ = member.Write(content)
	_ = archive.Close()
	return file.Bytes()
}

// FuzzRead damages the zip and, since its checksum would stop most changes, an array inside it.
func FuzzRead(f *testing.F) {
	var npy bytes.Buffer
	_ = array{shape: []int{1, 2}, floats: []float64{1, 2}}.write(&npy)
	f.Add(example(f))
	f.Add(npy.Bytes())
	f.Fuzz(func(t *testing.T, content []byte) {
		if _, err := read(content); err != nil && !errors.As(err, new(*Error)) {
			t.Errorf("untyped error %v", err)
		}
		if a, err := readArray(bytes.NewReader(content), len(content)); err == nil && 8*len(a.floats)+4*len(a.ints) > len(content) {
			t.Errorf("%d bytes gave shape %v", len(content), a.shape)
		}
	})
}
