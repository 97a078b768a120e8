package design

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/term/process"
	"github.com/vgauss/vgauss/site"
)

const (
	initialPoints = 10  // of the Latin hypercube with which a search starts
	trialSamples  = 256 // random points scored in each step
)

// Trials is the record of a search for the greatest Sign·value.
type Trials struct {
	Space
	Sign float64
	Seed uint64

	Points  [][]float64
	Values  []float64 // one that is not finite marks a failure
	Pending [][]float64
}

// Propose returns n more points to measure, each with its expected improvement, which is NaN in the initial design.
func (t *Trials) Propose(ctx context.Context, n int) (points [][]float64, gains []float64, err error) {
	losses, scale := t.losses()
	design := t.Sample(initialPoints, t.Seed)
	taken, random := slices.Concat(t.Points, t.Pending), rand.New(rand.NewPCG(t.Seed, uint64(1+len(t.Points)+len(t.Pending))))
	for len(points) < n && (len(taken) < len(design) || losses == nil || 2*len(t.Points) < len(design)) {
		point := t.random(random)
		if len(taken) < len(design) {
			point = design[len(taken)]
		}
		for tries := 0; tries < 1000 && t.holds(taken, point); tries++ {
			point = t.random(random)
		}
		points, gains, taken = append(points, point), append(gains, math.NaN()), append(taken, point)
	}
	if len(points) == n {
		return points, gains, nil
	}
	s, err := t.search(ctx, losses)
	if err != nil {
		return nil, nil, err
	}
	for s.Pending = slices.Concat(t.Pending, points); len(points) < n; {
		point, score, err := s.Next(ctx, trialSamples, 1)
		if err != nil {
			return nil, nil, err
		}
		points, gains = append(points, point), append(gains, scale*math.Exp(score))
	}
	return points, gains, nil
}

// losses returns the values to minimise, standardised, and their former scale. A failure counts as the worst success,
// so that the search avoids its neighbourhood and still sees the differences among the rest. They are nil if all are alike.
func (t *Trials) losses() (losses []float64, scale float64) {
	losses = floats.ScaleTo(make([]float64, len(t.Values)), -t.Sign, t.Values)
	failed := func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }
	kinds := slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(losses)), failed))
	if len(kinds) < 2 {
		return nil, 0
	}
	// A code such as 1e6, or a run that diverged, lies beyond a gap that dwarfs the range of most of the values.
	const dwarfs = 20
	worst := kinds[len(kinds)-1]
	for k := len(kinds) - 2; k >= max(2*len(kinds)/3-1, 1); k-- {
		if kinds[k+1]-kinds[k] > dwarfs*(kinds[k]-kinds[0]) {
			worst = kinds[k]
		}
	}
	for i, v := range losses {
		if failed(v) || v > worst {
			v = worst
		}
		losses[i] = (v/2 - kinds[0]/2) / (worst/2 - kinds[0]/2)
	}
	// The process has the mean zero. With that at the upper quartile, a corner is not promising merely for being far away.
	origin, sd := stat.Quantile(0.75, stat.Empirical, slices.Sorted(slices.Values(losses)), nil), stat.StdDev(losses, nil)
	simd.Affine(losses, 1/sd, losses, -origin/sd)
	return losses, sd * (worst - kinds[0])
}

// encode places points in the unit cube, with a column for each choice.
func (s Space) encode(_ context.Context, points [][]float64) (*rows.Block, error) {
	width := 0
	for _, d := range s {
		width += max(len(d.Choices), 1)
	}
	x := dense.New(len(points), width)
	for i, point := range points {
		line := x.Row(i)
		for j := range s {
			if d := &s[j]; d.Choices != nil {
				line[int(point[j])], line = math.Sqrt2/2, line[len(d.Choices):]
			} else {
				line[0], line = d.share(point[j]), line[1:]
			}
		}
	}
	return &rows.Block{X: rows.Dense{Matrix: x}}, nil
}

// search returns the search under a Gaussian process of the trials.
func (t *Trials) search(ctx context.Context, losses []float64) (*Search, error) {
	b, _ := t.encode(ctx, t.Points)
	b.Y = losses
	units := rows.Units{TargetScale: 1}
	for _, d := range t.Space {
		for range max(len(d.Choices), 1) {
			units.Columns = append(units.Columns, rows.Column{Name: d.Name, Input: d.Name, Indicator: d.Choices != nil, Scale: 1})
		}
	}
	s := &Search{Space: t.Space, Encode: t.encode, Seed: t.Seed, Spent: t.Points}
	order, err := s.learn(ctx, b, units)
	for _, i := range order[:min(len(order), 3)] {
		s.Good = append(s.Good, t.Points[i])
	}
	return s, err
}

// Avoid has the search count the failed rows as trials do: as the worst of a model's training rows. That takes a
// process of its own, since the model's has no room for such a cliff. It returns the unit of the scores, in the model's.
func (s *Search) Avoid(ctx context.Context, training *rows.Block, failed [][]float64, columns []rows.Column) (unit float64, err error) {
	t := Trials{Sign: s.Goal.Sign, Values: slices.Concat(training.Y, slices.Repeat([]float64{math.NaN()}, len(failed)))}
	losses, scale := t.losses()
	if losses == nil {
		return 1, nil
	}
	b := rows.Concat(&rows.Block{X: training.X}, &rows.Block{X: rows.Dense{Matrix: dense.ByRow(len(failed), len(columns), slices.Concat(failed...))}})
	b.Y = losses
	_, err = s.learn(ctx, b, rows.Units{TargetScale: 1, Columns: columns})
	return scale, err
}

// learn sets the search to minimise a Gaussian process of the losses in b: a smooth one or a rougher, whichever has more
// evidence. It returns the rows in order of their fitted loss.
func (s *Search) learn(ctx context.Context, b *rows.Block, units rows.Units) ([]int, error) {
	likelihood, err := site.Parse("gaussian")
	if err != nil {
		return nil, err
	}
	var p *posterior.Posterior
	for _, kernel := range []string{"se", "matern52"} {
		fit, err := process.Fit(ctx, rows.NewLocal(b), process.Options{Site: likelihood, Kernel: kernel, Units: units, ModeOnly: true})
		if err != nil {
			return nil, err
		}
		if p == nil || fit.Mode.Report().LogEvidence > p.Mode.Report().LogEvidence {
			p = fit
		}
	}
	means := p.LatentMeans(b, new(rows.Scratch))
	order := make([]int, len(means))
	floats.Argsort(means, order)
	// An improvement within the noise could not be told from none, and would hold the search where it is.
	noise, _ := p.Mode.Site().Parameter("scale")
	s.Components, s.Goal = p.Components(), Goal{Sign: -1, Best: noise.Value - means[0], Measured: s.Goal.Measured}
	return order, nil
}
