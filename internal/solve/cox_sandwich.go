package solve

import (
	"context"
	"errors"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// sumScores returns the reply to a sandwichPass under a partial likelihood. A row's move is its score residual (Lin and
// Wei 1989): with z = P·h, its event's z − z̄ₛ, less rᵢ·Σ (z − z̄ₛ)/Rₛ over the steps at which it is at risk.
func sumScores(ctx context.Context, source rows.Source, pass *sandwichPass) ([]float64, error) {
	local, isLocal := source.(*rows.Local)
	if !isLocal {
		return nil, errors.New("cox needs all the rows in one process")
	}
	whole := local.Whole()
	sets, err := newRiskSets(ctx, whole)
	if err != nil {
		return nil, err
	}
	p, b, r := newPartial(sets, false), sets.block, pass.Spread.Cols
	rows.Mul(p.mean, b.X, pass.Mean)
	b.Shift(p.mean, p.variance)
	simd.ExpAffine(p.risk, 1, p.mean, -p.shift)
	if b.Weight != nil {
		simd.Mul(p.risk, p.risk, b.Weight)
	}
	p.sumAtRisk(p.total, p.risk)
	simd.Div(p.rate, p.weight, p.total)
	p.sumOverSteps(p.lambda, p.rate)

	moves, z, centres := dense.New(whole.Len(), r), p.mean, p.within
	for k := 0; k < r && ctx.Err() == nil; k++ {
		rows.Mul(z, b.X, pass.Spread.View(0, k, pass.Spread.Rows, 1).Clone().Data)
		simd.Mul(p.perRow, p.risk, z)
		p.sumAtRisk(centres, p.perRow)
		simd.Div(centres, centres, p.total)
		simd.Mul(p.perStep, centres, p.rate)
		p.sumOverSteps(p.perRow, p.perStep)
		for i := range z {
			p.slope[i] = p.failed[i]*z[i] - p.risk[i]*(z[i]*p.lambda[i]-p.perRow[i])
		}
		for _, stratum := range p.strata {
			for _, t := range stratum.ties {
				simd.Axpy(p.slope[t.from:t.to], -simd.Sum(centres[t.step:][:t.steps])/float64(t.steps), p.failed[t.from:])
			}
		}
		for i, key := range p.keys {
			moves.Row(key.source())[k] += p.slope[i]
		}
	}
	reply, level := make([]float64, pass.Size()), make([]float64, r)
	pass.addMoves(pass.view(reply), whole, moves, new(rows.Scratch))
	dense.Serial.Gemv(1, pass.Spread.T(), p.centre, 0, level) // which keeps the variance that it was given
	dense.Serial.Syrk(p.events, rows.Vector(level), 1, pass.view(reply).meat)
	return reply, ctx.Err()
}
