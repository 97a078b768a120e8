package linear

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// DrawLatent fills dst with a joint draw of the latent values of the rows
// of x, row after row and without offsets. It draws the coefficients, so its cost is linear in the rows.
func (p *Conditional) DrawLatent(dst []float64, x rows.Matrix, random *rand.Rand) {
	node, function := p.q, p.Function
	all := make([]float64, len(node.Mean))
	node.Covariance.Draw(all, random)
	simd.Add(all, all, node.Mean)

	n, columns := x.Dims()
	outputs, known, values := function.Outputs(), p.layout.Columns, make([]float64, n)
	for k := range outputs {
		w := slices.Clone(all[k*known:][:known])
		for j := range columns - known { // new groups draw from their priors
			variances := function.(*grouped).variances
			w = append(w, random.NormFloat64()*math.Sqrt(variances[j%len(variances)]))
		}
		rows.Mul(values, x, w)
		for i, v := range values {
			dst[i*outputs+k] = v
		}
	}
}
