package linear

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/infer"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/rows"
)

// MaxRatioDimension is the most coefficients for which importance ratios say anything.
const MaxRatioDimension = 500

// Dimension returns the number of the solver's coefficients.
func (p *Posterior) Dimension() int { return len(p.mode.Mean) }

// LogRatios returns log p(w, data) − log q(w) for seeded draws of w from the Gaussian q, at the
// reported hyperparameters. The mean of their exponentials estimates the evidence. It takes about
// as long as predicting every training row once for each draw.
func (p *Posterior) LogRatios(ctx context.Context, training rows.Source, draws int, seed uint64) ([]float64, error) {
	d := p.Dimension()
	if d > MaxRatioDimension {
		return nil, fmt.Errorf("importance sampling says nothing of more than %d coefficients", MaxRatioDimension)
	}
	if err := checkColumns(training, p.layout); err != nil {
		return nil, err
	}
	ops, root, identity := dense.On(ctx), dense.New(d, d), dense.Identity(d)
	for j := range d {
		p.mode.Covariance.Mul(root.Row(j), identity.Row(j))
	}
	if !ops.Cholesky(root) {
		return nil, fmt.Errorf("importance sampling: %w", infer.ErrNotFinite)
	}
	random, w, logQ := rand.New(rand.NewPCG(seed, 0)), dense.New(draws, d), make([]float64, draws)
	for i := range w.Data {
		w.Data[i] = random.NormFloat64()
	}
	constant := dense.CholeskyLogDet(root) + float64(d)*math.Log(2*math.Pi)
	for i := range logQ {
		logQ[i] = -(simd.Dot(w.Row(i), w.Row(i)) + constant) / 2
	}
	ops.MulRight(w, dense.Lower(root).T())
	for i := range draws {
		simd.Add(w.Row(i), w.Row(i), p.mode.Mean)
	}
	ratios, err := infer.LogJoint(ctx, p.mode.Refit(infer.Problem{Source: training}, false), w.Gonum())
	if err != nil {
		return nil, err
	}
	simd.Sub(ratios, ratios, logQ)
	return ratios, nil
}
