package site

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// betaLanes evaluates betaTerms for a chunk of rows at once. Each side is −log Γ(a) plus a part in the target: a times
// its line for a beta, and log Γ(a + line) for a beta-binomial.
type betaLanes struct {
	precision, logPrecision []float64
	lines                   [2][]float64
	counts                  bool
}

// newBetaLanes uses the first four columns of w.
func newBetaLanes(p precision, shift []float64, n int, w *workspace) betaLanes {
	l := betaLanes{precision: w.column(0, n), logPrecision: w.zeros(1, n), lines: [2][]float64{w.column(2, n), w.column(3, n)}}
	copy(l.logPrecision, shift)
	simd.Affine(l.logPrecision, 1, l.logPrecision, math.Log(p.value))
	simd.Clamp(l.logPrecision, l.logPrecision, -600, 60)
	simd.Exp(l.precision, l.logPrecision)
	return l
}

// add adds the expectations of both sides to out, and their derivatives in the log precision to score.
func (l betaLanes) add(b Batch, out Terms, score []float64) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	n := len(b.Mean)
	soft, tail, bend, shape, argument := w.column(0, n), w.column(1, n), w.column(2, n), w.column(3, n), w.column(4, n)
	less, more := w.gammas(5, n), w.gammas(8, n)
	acrossLanes(b.Mean, b.Variance, betaWidth, func(f []float64, weight float64) {
		simd.LogisticTail(soft, tail, bend, f)
		for side, line := range l.lines {
			sign := float64(1 - 2*side)
			for i, x := range f {
				own := math.Copysign(1, sign*x)
				shape[i] = l.precision[i] * ((1+own)/2 - own*tail[i])
			}
			simd.Affine(argument, 1, shape, 1)
			less.fill(argument)
			if l.counts { // a count of 0 is masked below
				simd.Clamp(argument, line, 1, math.Inf(1))
				simd.Add(argument, argument, shape)
				more.fill(argument)
			}
			for i, a := range shape {
				x, w := sign*f[i], weight
				s := betaSide{l.logPrecision[i] + (x-math.Abs(x))/2 - soft[i] - less.value[i], 1 - a*less.digamma[i], -a * (less.digamma[i] + a*less.trigamma[i])}
				own := betaSide{a * line[i], a * line[i], a * line[i]}
				if l.counts {
					own = betaSide{more.value[i], a * more.digamma[i], a * (more.digamma[i] + a*more.trigamma[i])}
					if line[i] == 0 {
						w = 0
					}
				}
				rest, first := (1-math.Copysign(1, x))/2+math.Copysign(tail[i], x), w*(s.first+own.first)
				out.Value[i] += w * (s.value + own.value)
				out.Slope[i] += sign * rest * first
				out.Curvature[i] += bend[i]*first - rest*rest*w*(s.second+own.second)
				score[i] += first
			}
		}
	})
}

func (b *beta) expectGiven(rows Batch, g given, out Terms, w *workspace) {
	n, score := len(rows.Mean), g.score[spreadSlot]
	l, whole := newBetaLanes(b.precision, g.shift[spreadSlot], n, w), w.gammas(4, n)
	simd.Log(l.lines[0], rows.Y)
	simd.Scale(l.lines[1], -1, rows.Y)
	simd.Log1p(l.lines[1], l.lines[1])
	whole.fill(l.precision)
	out.clearAll()
	simd.Sub(out.Value, whole.value, l.lines[0])
	simd.Sub(out.Value, out.Value, l.lines[1])
	simd.Mul(score, l.precision, whole.digamma)
	l.add(rows, out, score)
	expectWide(b, rows, g, out)
	b.censor(rows, g, out)
}

func (b *betaBinomial) expectGiven(rows Batch, g given, out Terms, w *workspace) {
	n, score := len(rows.Mean), g.score[spreadSlot]
	l, whole, risen, argument := newBetaLanes(b.mixing.precision, g.shift[spreadSlot], n, w), w.gammas(4, n), w.gammas(7, n), w.column(10, n)
	l.counts = true
	out.clearAll()
	for i := range n {
		y, trials := at(rows.Y, i, 0), at(rows.Trials, i, 1)
		l.lines[0][i], l.lines[1][i], argument[i], out.Value[i] = y, trials-y, l.precision[i]+trials, peakOfTrials(y, trials).coefficient
	}
	whole.fill(l.precision)
	risen.fill(argument)
	simd.Sub(whole.value, whole.value, risen.value)
	simd.Add(out.Value, out.Value, whole.value)
	simd.Sub(score, whole.digamma, risen.digamma)
	simd.Mul(score, score, l.precision)
	l.add(rows, out, score)
	expectWide(b, rows, g, out)
}

// pointwise is a beta or a beta-binomial, one value of f at a time.
type pointwise interface {
	// observeGiven also returns the derivative of the observation's constant in the log precision.
	observeGiven(y, trials, shift float64) (o observation, score float64)
	// point is derivatives, with the rest of that derivative.
	point(o observation, f float64) (e expectation, score float64)
}

// expectWide serves the rows that share no rule with the others.
func expectWide(d pointwise, b Batch, g given, out Terms) {
	for i, m := range b.Mean {
		if !isWide(b.Variance[i], betaWidth) {
			continue
		}
		o, score := d.observeGiven(at(b.Y, i, 0), at(b.Trials, i, 1), at(g.shift[spreadSlot], i, 0))
		var sum expectation
		gaussianNodes(m, math.Sqrt(b.Variance[i]), feature{0, o.width}, func(f, weight float64) {
			e, own := d.point(o, f)
			sum, score = sum.plus(weight, e), score+weight*own
		})
		out.set(i, sum)
		g.score[spreadSlot][i] = score
	}
}
