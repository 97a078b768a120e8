package vgauss

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/diagnose"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
)

// LOO is the log predictive density of each training row given all the others, added up. It comes
// from the fit itself, with no refits.
type LOO struct {
	ELPD float64 `json:"elpd"`
	SE   float64 `json:"se"`

	// Skipped counts the rows that weigh so much in the fit that they cannot be taken out of it.
	Skipped int `json:"skipped,omitempty"`

	// Surprising lists the rows of lowest density, the lowest first.
	Surprising []SurprisingRow `json:"surprising_rows"`
}

// SurprisingRow is a training row, counted from 1, with its leave-one-out log density.
type SurprisingRow struct {
	Row        int     `json:"row"`
	LogDensity float64 `json:"log_density"`
}

// heldOut describes each training row given all the others.
type heldOut struct {
	training
	logDensity []float64 // in the user's units; NaN where the row cannot be taken out
}

// leaveOneOut holds out each of the training rows from p. Unless inspect is nil, it is shown each block.
func (m *Model) leaveOneOut(ctx context.Context, p *posterior.Posterior, t training, inspect func(*posterior.Predictor, int, *rows.Block, []float64)) (heldOut, error) {
	densities, err := p.LeaveOneOut(ctx, t.source, inspect)
	if err != nil {
		return heldOut{training: t}, err
	}
	if !m.WarpsTarget() && !m.traits.Censored {
		floats.AddConst(userDensity(0, 1, m.recipe), densities)
		return heldOut{t, densities}, nil
	}
	return heldOut{t, densities}, t.source.Each(ctx, func(first int, b *rows.Block, _ *rows.Scratch) {
		for i := range b.Y {
			densities[first+i] -= m.logUnit(b, i)
		}
	})
}

// total returns the sum over the rows, or nil if it is undefined.
func (h heldOut) total() *LOO {
	var sum diagnose.LeaveOneOut
	for i, density := range h.logDensity {
		sum.Add(i, density, valueOr(h.weight, i, 1))
	}
	elpd := sum.ELPD()
	if h.logDensity == nil || !isFinite(elpd.Value+elpd.SE) {
		return nil
	}
	loo := &LOO{ELPD: elpd.Value, SE: elpd.SE, Skipped: sum.Skipped()}
	for _, s := range sum.Surprises() {
		loo.Surprising = append(loo.Surprising, SurprisingRow{h.tableRow(s.Row) + 1, s.LogDensity})
	}
	return loo
}

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
