package vgauss

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/vgauss/vgauss/internal/diagnose"
	"github.com/vgauss/vgauss/rows"
)

// LOO is the log predictive density of each training row given all the others, added up. It comes
// from the fit itself, at its hyperparameters, with no refits.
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

// leaveOneOut holds out each of the training rows. Unless inspect is nil, it is shown each block's
// latent marginals, from many goroutines.
func (m *Model) leaveOneOut(ctx context.Context, t training, inspect func(first int, b *rows.Block, mean, variance []float64)) (heldOut, error) {
	h := heldOut{t, make([]float64, t.len())}
	var failure atomic.Pointer[error]
	err := m.eachBlock(ctx, t.source, func(f *forecaster, first int, b *rows.Block, scratch *rows.Scratch) {
		if failure.Load() != nil {
			return
		}
		mean, variance := scratch.Floats(b.Len()*f.outputs), scratch.Floats(b.Len()*f.outputs*f.outputs)
		if err := m.posterior.Cavities(ctx, b, mean, variance); err != nil {
			failure.Store(&err)
			return
		}
		f.logDensities(h.logDensity[first:][:b.Len()], b, mean, variance)
		if inspect != nil {
			inspect(first, b, mean, variance)
		}
	})
	if first := failure.Load(); first != nil {
		err = *first
	}
	return h, err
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
