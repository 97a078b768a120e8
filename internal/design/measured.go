package design

import (
	"encoding/binary"
	"math"

	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
)

// Measured is a set of encoded rows.
type Measured map[string]bool

// Training returns the rows of a model that keeps them, or nil.
func Training(model posterior.Conditional) *rows.Block {
	if keeper, ok := model.(interface{ Training() *rows.Block }); ok {
		return keeper.Training()
	}
	return nil
}

// NoiseFree returns the training rows of a model that keeps them, unless measuring one again may give another value:
// the target is discrete, the user fixed a noise, or two equal rows already differ.
func NoiseFree(model posterior.Conditional) Measured {
	b := Training(model)
	if b == nil || model.Site().Traits().Target.Discrete() {
		return nil
	}
	if scale, has := model.Site().Parameter("scale"); has && !scale.Learned && scale.Value > 0.01 {
		return nil
	}
	measured, targets := Measured{}, map[string]float64{}
	for i, key := range keysOf(b.X) {
		if measured[key] && targets[key] != b.Y[i] {
			return nil
		}
		measured[key], targets[key] = true, b.Y[i]
	}
	return measured
}

// among reports for each row of x whether it is in the set.
func (m Measured) among(x rows.Matrix) []bool {
	keys := keysOf(x)
	found := make([]bool, len(keys))
	for i, key := range keys {
		found[i] = m[key]
	}
	return found
}

// keysOf spells rows in single precision, which forgives a last digit that was lost on the way through a file.
func keysOf(x rows.Matrix) []string {
	h := rows.AsDense(x)
	keys, key := make([]string, h.Rows), []byte(nil)
	for i := range keys {
		key = key[:0]
		for j := range h.Cols {
			key = binary.LittleEndian.AppendUint32(key, math.Float32bits(float32(h.At(i, j))))
		}
		keys[i] = string(key)
	}
	return keys
}
