package sparse

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/modelfile"
)

// Store writes the precision, which is far smaller than its factor. The same steps give the same factor again.
func (s *Inverse) Store(b *modelfile.Bundle) {
	p := s.Pattern
	pairs := make([]int32, 0, len(p.Places))
	p.eachPair(func(i, j int32, _ int) { pairs = append(pairs, i, j) })
	b.PutValue("form", "sparse_precision")
	b.PutValue("outputs", p.Outputs)
	b.PutInts("border", append([]int32{}, p.Border...))
	b.PutInts("pairs", pairs)
	b.PutFloats("precision", s.precision)
}

// Restore reads a stored inverse of the given order. The caller checks b.Err before using it.
func Restore(b *modelfile.Bundle, order int) *Inverse {
	var outputs int
	b.Value("outputs", &outputs)
	if !b.Require(outputs > 0 && order%outputs == 0, "%d coefficients do not make %d outputs", order, outputs) {
		return nil
	}
	d := order / outputs
	border, listed := b.Ints("border", modelfile.Any, d), b.Ints("pairs", modelfile.Any, d)
	valid := len(listed)%2 == 0 && slices.IsSorted(border) && len(slices.Compact(slices.Clone(border))) == len(border)
	pairs := make([]Pair, len(listed)/2)
	for k := range pairs {
		pairs[k] = Pair{listed[2*k], listed[2*k+1]}
		valid = valid && pairs[k].I > pairs[k].J
	}
	if !b.Require(valid, "the pattern of its precision is damaged") {
		return nil
	}
	pattern := NewPattern(d, outputs, border, pairs)
	packed := b.Floats("precision", pattern.Size())
	if b.Err() != nil {
		return nil
	}
	// No more work than that of the largest dense matrix that memory holds.
	a, ok := Analyze(context.Background(), pattern, supernodeWork(int(math.Sqrt(memory.Limit()/16)), 0))
	if !b.Require(ok && a.Cost.Bytes <= memory.Limit(), "its covariance needs more memory than there is") {
		return nil
	}
	s, ok := a.Invert(dense.On(context.Background()), packed)
	b.Require(ok, "its precision is not positive definite")
	return s
}
