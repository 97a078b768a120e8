package model

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
)

// MaxRatioDimension is the most coefficients for which importance ratios say anything.
const MaxRatioDimension = 500

// Dimension returns the number of the solver's coefficients.
func (p *Conditional) Dimension() int { return len(p.q.Mean) }

// Weighed holds draws of the solver's coefficients w from the Gaussian q, one to a row, and
// log p(w, data) − log q(w) for each. The mean of the ratios estimates the evidence.
type Weighed struct {
	Draws     mat.Matrix
	LogRatios []float64
}

// Weigh makes seeded draws at the reported hyperparameters. It takes about as long as predicting
// every training row once for each draw.
func (p *Conditional) Weigh(ctx context.Context, training rows.Source, draws int, seed uint64) (*Weighed, error) {
	d := p.Dimension()
	if d > MaxRatioDimension {
		return nil, fmt.Errorf("importance sampling says nothing of more than %d coefficients", MaxRatioDimension)
	}
	if err := checkColumns(training, p.Layout); err != nil {
		return nil, err
	}
	ops, root, identity := dense.On(ctx), dense.New(d, d), dense.Identity(d)
	for j := range d {
		p.q.Covariance.Mul(root.Row(j), identity.Row(j))
	}
	if !ops.Cholesky(root) {
		return nil, fmt.Errorf("importance sampling: %w", solve.ErrNotFinite)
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
		simd.Add(w.Row(i), w.Row(i), p.q.Mean)
	}
	ratios, err := solve.LogJoint(ctx, p.held(training, p.q), w.Gonum())
	if err != nil {
		return nil, err
	}
	simd.Sub(ratios, ratios, logQ)
	return &Weighed{w.Gonum(), ratios}, nil
}
