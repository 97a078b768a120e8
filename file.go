package vgauss

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/vgauss/vgauss/internal/atomicfile"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/posterior"
)

// Save writes the model to a file. A file already there is replaced whole or not at all.
func (m *Model) Save(path string) error { return atomicfile.Write(path, m.Write) }

// Write writes the model file's bytes, which are the same for the same fit.
func (m *Model) Write(w io.Writer) error {
	b := modelfile.New()
	b.PutValue("model", m.record)
	m.posterior.Store(b.Sub("posterior"))
	if err := b.Err(); err != nil {
		return fmt.Errorf("this model cannot be saved: %s", err.(*FileError).Cause) //nolint:errorlint // a bundle has no other kind
	}
	return b.Write(w)
}

// Load opens a model file.
func Load(path string) (*Model, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := Decode(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Decode opens the bytes of a model file.
func Decode(content []byte) (*Model, error) {
	b, err := modelfile.Read(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	var r record
	b.Value("model", &r)
	e, err := findKind(r.Model)
	if !b.Require(err == nil && r.Recipe != nil, "it holds no kind of model that this release knows") {
		return nil, b.Err()
	}
	if b.Version() == 1 && r.Model == "linear" {
		b.RenameValue("posterior.weights", "posterior.node_weights")
	}
	p, err := posterior.Restore(b.Sub("posterior"), e.restore(r.Recipe))
	if err != nil {
		return nil, err
	}
	classes, labels := p.Mode.Site().Traits().Classes, r.Recipe.Classes()
	if !b.Require(classes == len(labels) || classes == 2 && labels == nil, "its likelihood and its labels disagree") {
		return nil, b.Err()
	}
	return newModel(r, p), nil
}
