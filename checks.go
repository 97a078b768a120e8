package vgauss

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/model"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
)

// checks is what a fit found out about itself from its training rows.
type checks struct {
	LOO        *LOO        `json:"loo"`
	Importance *Importance `json:"importance"`
	Notes      []string    `json:"notes"`

	// LatentRange is the least and the greatest fitted latent value, in scaled units.
	LatentRange *[2]float64 `json:"latent_range"`

	// Failed holds the encoded inputs of the rows that had no target: see [Model.keepFailed].
	Failed [][]float64 `json:"failed,omitempty"`
}

func (c *checks) notef(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

// diagnose runs the checks that cost little beside a fit.
func (m *Model) diagnose(ctx context.Context, t training, seed uint64) error {
	if err := m.checkHeldOut(ctx, t); err != nil {
		return err
	}
	if err := m.widenLatentRange(ctx, t); err != nil {
		return err
	}
	return m.checkIfCheap(ctx, t, seed)
}

// noteCounts says if a Gaussian was fitted to counts. Unlike rounded measurements and ratings, they
// reach down to zero or vary about as a Poisson variable does.
func (m *Model) noteCounts(observed *formula.Encoded) {
	target := m.recipe.Target
	dispersion := target.Deviation * target.Deviation / target.Mean
	if m.posterior.Mode.Site().Name() != "gaussian" || m.traits.Censored || !target.Counts || target.Distinct < 3 || dispersion < 0.5 {
		return
	}
	if m.recipe.Observed(slices.Min(observed.Y)) < 0.5 || dispersion < 2 && target.Mean < 30 {
		m.record.Checks.notef("%q looks like counts, which --likelihood negative_binomial or poisson would suit better", target.Name)
	}
}

// widenLatentRange makes the recorded range cover the given rows.
func (m *Model) widenLatentRange(ctx context.Context, t training) error {
	wider, err := m.latentRange(ctx, t.source)
	if old := m.record.Checks.LatentRange; old != nil {
		wider = [2]float64{min(wider[0], old[0]), max(wider[1], old[1])}
	}
	m.record.Checks.LatentRange = &wider
	return err
}

func (m *Model) latentRange(ctx context.Context, source *rows.Local) ([2]float64, error) {
	var mutex sync.Mutex
	ends := [2]float64{math.Inf(1), math.Inf(-1)}
	err := source.Each(ctx, func(_ int, b *rows.Block, scratch *rows.Scratch) {
		means := m.posterior.LatentMeans(b, scratch)
		least, greatest := floats.Min(means), floats.Max(means)
		mutex.Lock()
		defer mutex.Unlock()
		ends = [2]float64{min(ends[0], least), max(ends[1], greatest)}
	})
	return ends, err
}

func (m *Model) checkHeldOut(ctx context.Context, t training) error {
	c := &m.record.Checks
	hints, pearson := m.newHints(t), make([]float64, t.len()/rows.BlockRows+1) // by block
	inspect := func(f *posterior.Predictor, first int, b *rows.Block, densities []float64) {
		if hints.inspect(f, first, b, densities); m.posterior.Mode.Site().Name() == "poisson" {
			pearson[first/rows.BlockRows] = poissonPearson(f, b)
		}
	}
	held, err := m.leaveOneOut(ctx, m.posterior, t, inspect)
	if errors.Is(err, posterior.ErrNoCavity) {
		c.notef("leave-one-out is left out: it would be unreliable with this covariance form")
		return nil
	}
	if err != nil {
		return err
	}
	if c.LOO = held.total(); c.LOO != nil && c.LOO.Skipped > 0 {
		c.notef("leave-one-out skips %d of the rows: each weighs too much in the fit to be taken out of it", c.LOO.Skipped)
	}
	// Under the model the dispersion is 1, with a standard error near √(2/n).
	if dispersion := floats.Sum(pearson) / m.record.Weight; dispersion > 1.25+3*math.Sqrt(2/m.record.Weight) {
		c.notef("the counts are overdispersed: they vary %.3g times as much as a Poisson allows, so predictions are "+
			"too sure; use --likelihood negative_binomial", dispersion)
	}
	hints.note(c)
	return nil
}

// poissonPearson adds up squared residuals over their variances, for the loaded rows of b.
func poissonPearson(f *posterior.Predictor, b *rows.Block) (sum float64) {
	var space [2][rows.BlockRows]float64
	rates, spreads := space[0][:b.Len()], space[1][:b.Len()]
	for i := range rates {
		f.Moments(i, rates[i:i+1], spreads[i:i+1])
	}
	simd.Axpy(rates, 0.5, spreads)
	simd.Exp(rates, rates)
	simd.Exp(spreads, spreads)
	for i, rate := range rates {
		if square := (b.Y[i] - rate) * (b.Y[i] - rate) / (rate + rate*rate*(spreads[i]-1)); isFinite(square) {
			sum += valueOr(b.Weight, i, 1) * square
		}
	}
	return sum
}

// checkIfCheap runs the importance check if it takes no more than a few milliseconds, and if the
// approximation is not exact.
func (m *Model) checkIfCheap(ctx context.Context, t training, seed uint64) (err error) {
	const budget = 1e8
	p, ok := m.posterior.Mode.(*model.Conditional)
	if !ok || p.IsExact() || m.posterior.Correction != nil {
		return nil
	}
	affordable := int(budget / drawCost(t.len(), p.Dimension()) / math.Pow(4, float64(len(m.recipe.Further()))))
	if affordable < 1000 {
		return nil
	}
	// A few draws settle most fits. The others need many to reach the tails, the more so on few rows.
	c := &m.record.Checks
	for _, draws := range []int{200, min(max(affordable/4, 1000), 4000)} {
		c.Importance, err = m.importance(ctx, t.source, draws, seed)
		if errors.Is(err, solve.ErrNotFinite) {
			return nil // a wild input has left too few digits to draw from
		}
		if i := c.Importance; i == nil || !i.Poor && i.EffectiveDraws > 0.96*float64(draws) {
			return err
		}
	}
	if c.Importance.Poor {
		c.notef("%s", c.Importance.Advice())
	}
	return nil
}

// drawCost is the work of weighing one draw of d coefficients against n rows, in multiplications.
func drawCost(n, d int) float64 {
	const siteCost = 50 // of one log density
	return float64(n+d) * float64(d+siteCost)
}
