// Package rowstest holds sources for tests.
package rowstest

import (
	"bytes"
	"context"
	"encoding/gob"

	"github.com/vgauss/vgauss/internal/rows"
)

// Wired sends each pass through gob, as a source in other processes does.
type Wired struct{ rows.Source }

// Sum implements [rows.Source].
func (w Wired) Sum(ctx context.Context, pass rows.Pass) ([]float64, error) {
	var wire bytes.Buffer
	var received rows.Pass
	if err := gob.NewEncoder(&wire).Encode(&pass); err != nil {
		return nil, err
	}
	if err := gob.NewDecoder(&wire).Decode(&received); err != nil {
		return nil, err
	}
	return w.Source.Sum(ctx, received)
}
