package kernel

import (
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// seasonal is k = amplitude²·Σⱼ shareⱼ·cos(2πj(x − x′)/period) over so many harmonics, averaged over the inputs. The shares
// fall as (1 + j²·lengthscale²/3)⁻², as those of a Matérn 3/2 around a circle do. It has no constant part.
type seasonal struct {
	level
	*Term
	cycles  []cycle
	weights []float64 // one number a point
}

// cycle is one input of a seasonal kernel.
type cycle struct {
	frequency         float64
	phases            []float64
	waves             dense.Matrix // of the points: the cosine and the sine of each harmonic
	variances, slopes []float64    // of each harmonic, and of its logarithm in that of the shape

	x, sums, aged []float64 // two numbers a harmonic
}

const mostHarmonics = 1000

func prepareSeasonal(s setting) evaluator {
	frequencies := s.powers(2, -1)
	simd.Scale(frequencies, 2*math.Pi, frequencies)
	k, phases := &seasonal{level: s.level(), Term: s.Term, weights: s.buffer()}, s.columns(frequencies)
	for place := range s.Columns {
		shares, slopes := seasonalShares(s.parameters, s.Term, place)
		c, size := cycle{frequency: frequencies[place], phases: phases.Row(place), variances: shares[1:], slopes: slopes[1:]}, 2*len(shares[1:])
		simd.Scale(c.variances, k.variance/float64(len(s.Columns)), c.variances)
		c.x, c.sums, c.aged = s.Floats(size), s.Floats(size), s.Floats(size)
		c.waves = s.Matrix(size, (len(c.phases)+7)&^7|8).View(0, 0, size, len(c.phases))
		cos, sin := c.waves.Row(0), c.waves.Row(1)
		for j, phase := range c.phases {
			sin[j], cos[j] = math.Sincos(phase)
		}
		for f := 2; f < size; f += 2 {
			simd.Mul(k.weights, c.waves.Row(f-1), sin)
			simd.Mul(c.waves.Row(f), c.waves.Row(f-2), cos)
			simd.Sub(c.waves.Row(f), c.waves.Row(f), k.weights)
			simd.Mul(c.waves.Row(f+1), c.waves.Row(f-1), cos)
			simd.AddMul(c.waves.Row(f+1), c.waves.Row(f-2), sin)
		}
		k.cycles = append(k.cycles, c)
	}
	return k
}

// seasonalShares is [Kernel.Harmonics] for one input of a seasonal term.
func seasonalShares(parameters []Parameter, t *Term, place int) (shares, slopes []float64) {
	shape, count := math.Exp(parameters[t.Slots[1][place]].Value), math.Round(math.Exp(parameters[t.Slots[3][0]].Value))
	shares = make([]float64, 1+int(min(max(count, 1), mostHarmonics)))
	slopes = make([]float64, len(shares))
	for j := 1; j < len(shares); j++ {
		u := shape * shape * float64(j*j) / 3
		shares[j], slopes[j] = 1/((1+u)*(1+u)), -4*u/(1+u)
	}
	simd.Scale(shares, 1/simd.Sum(shares), shares)
	simd.Affine(slopes, 1, slopes, -simd.Dot(shares, slopes))
	return shares, slopes
}

// at sets c.x to the waves at a value, times their variances.
func (c *cycle) at(value float64) {
	sin, cos := math.Sincos(value * c.frequency)
	re, im := 1.0, 0.0
	for j, variance := range c.variances {
		re, im = re*cos-im*sin, im*cos+re*sin
		c.x[2*j], c.x[2*j+1] = variance*re, variance*im
	}
}

func (k *seasonal) row(dst, x []float64) {
	clear(dst)
	for place, column := range k.Columns {
		c := &k.cycles[place]
		c.at(x[column])
		simd.AddRows(dst, 1, c.waves.Data, c.waves.RowStep, c.x)
	}
}

func (k *seasonal) rowGradient(dθ, dx, q, x []float64) {
	for place, column := range k.Columns {
		c := &k.cycles[place]
		c.at(x[column])
		clear(c.sums)
		clear(c.aged)
		simd.DotRows(c.sums, 1, c.waves.Data, c.waves.RowStep, q)
		simd.Mul(k.weights[:len(q)], q, c.phases)
		simd.DotRows(c.aged, 1, c.waves.Data, c.waves.RowStep, k.weights[:len(q)])
		// With δ the difference of the phases, these are Σ q·∂k/∂δ, and that times the points' phases.
		turn, aged := 0.0, 0.0
		for j, slope := range c.slopes {
			re, im := c.x[2*j], c.x[2*j+1]
			part := re*c.sums[2*j] + im*c.sums[2*j+1]
			dθ[k.slot] += 2 * part
			dθ[k.Slots[1][place]] += slope * part
			turn += float64(j+1) * (re*c.sums[2*j+1] - im*c.sums[2*j])
			aged += float64(j+1) * (re*c.aged[2*j+1] - im*c.aged[2*j])
		}
		dθ[k.Slots[2][place]] += aged - turn*x[column]*c.frequency
		if dx != nil {
			dx[column] += turn * c.frequency
		}
	}
}
