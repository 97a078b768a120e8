package covar

import (
	"encoding/gob"
	"math/rand/v2"
	"strconv"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

func init() { gob.Register(Blocks{}) }

// Blocks is a block-diagonal covariance with full blocks of one size: a softmax's independent classes.
type Blocks []*Cholesky

// part returns the entries of v that belong to block k.
func (s Blocks) part(v []float64, k int) []float64 { return v[k*s[0].Dim():][:s[0].Dim()] }

// Dim implements [Covariance].
func (s Blocks) Dim() int { return len(s) * s[0].Dim() }

// LogDet implements [Covariance].
func (s Blocks) LogDet() float64 {
	sum := 0.0
	for _, block := range s {
		sum += block.LogDet()
	}
	return sum
}

// Diagonal implements [Covariance].
func (s Blocks) Diagonal(dst []float64) {
	for k, block := range s {
		block.Diagonal(s.part(dst, k))
	}
}

// Variances implements [Covariance].
func (s Blocks) Variances(dst []float64, h rows.Matrix, scratch *rows.Scratch) {
	x, share, d := rows.AsDense(h), scratch.Floats(len(dst)), s[0].Dim()
	clear(dst)
	for k, block := range s {
		dense.Serial.SquaredRowNorms(share, x.View(0, k*d, x.Rows, d), dense.Lower(block.Root).T())
		simd.Add(dst, dst, share)
	}
}

// Mul implements [Covariance].
func (s Blocks) Mul(dst, v []float64) {
	for k, block := range s {
		block.Mul(s.part(dst, k), s.part(v, k))
	}
}

// Draw implements [Covariance].
func (s Blocks) Draw(dst []float64, random *rand.Rand) {
	for k, block := range s {
		block.Draw(s.part(dst, k), random)
	}
}

// Store implements [Covariance].
func (s Blocks) Store(b *modelfile.Bundle) {
	b.PutValue("form", "blocks")
	b.PutValue("blocks", len(s))
	for k, block := range s {
		b.Sub(strconv.Itoa(k)).PutMatrix("root", block.Root)
	}
}

func restoreBlocks(b *modelfile.Bundle, d int) Covariance {
	var count int
	b.Value("blocks", &count)
	b.Require(count > 0 && count <= d && d%count == 0, "%d coefficients do not make %d blocks", d, count)
	var s Blocks
	for k := 0; k < count && b.Err() == nil; k++ {
		s = append(s, &Cholesky{Root: b.Sub(strconv.Itoa(k)).Matrix("root", d/count, d/count)})
	}
	return s
}
