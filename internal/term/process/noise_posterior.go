package process

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/term/noise"
)

// noisy is a Gaussian process whose noise varies. Its [Conditional] is that of the reweighed rows.
type noisy struct {
	*Conditional
	*noiseRecord
}

// noiseRecord is what the components of such a posterior share.
type noiseRecord struct {
	*varyingNoise
	Offset float64 // takes the mode's bound to the evidence
	Seen   float64 // the share of the rows from which the noise was learned
}

// Report implements [posterior.Conditional].
func (p *noisy) Report() posterior.Report {
	r := p.report
	r.LogEvidence += p.Offset
	return r
}

// Cavities implements [posterior.Conditional]. One copy of a row weighs p, where the solver took out at most 1.
func (p *noisy) Cavities(ctx context.Context, b *rows.Block, mean, variance []float64) error {
	scratch := rows.BorrowScratch()
	defer scratch.Release()
	given := p.Map(b, scratch)
	if err := p.Conditional.Cavities(ctx, given, mean, variance); err != nil {
		return err
	}
	for i, weight := range given.Weight {
		rest := weight/max(at(b.Weight, i, 1), 1) - min(weight, 1)
		mean[i], variance[i] = withoutWeight(mean[i], variance[i], b.Y[i], rest/noiseVariance(p.setting.site))
	}
	return nil
}

// HeldOutPrecisions implements [posterior.Noisy]. Without a row, g moves by its variance times minus the row's score.
func (p *noisy) HeldOutPrecisions(b *rows.Block, mean, variance []float64, scratch *rows.Scratch) []float64 {
	factors, uncertainty := p.logPrecisions(b.X, scratch)
	for i, log := range factors {
		factors[i] = math.Exp(log + p.Shift)
		own := noiseVariance(p.setting.site) / factors[i]
		if b.Weighting == rows.Precisions {
			own /= b.Weight[i]
		}
		if score := p.Model.Score(b.Y[i]-mean[i], variance[i], own); !math.IsNaN(score) {
			factors[i] *= math.Exp(2 * p.Seen * min(uncertainty[i]*score, 1))
		}
	}
	return factors
}

// Update implements [posterior.Conditional]. The noise stays as it was learned.
func (p *noisy) Update(ctx context.Context, more posterior.Addition) (posterior.Conditional, error) {
	added := more.Added
	more.Added = added.Map(p.Map)
	if more.Previous != nil {
		more.Previous = more.Previous.Map(p.Map)
	}
	inner, err := p.Conditional.Update(ctx, more)
	if err != nil {
		return nil, err
	}
	if mode, ok := more.Mode.(*noisy); ok {
		return &noisy{inner.(*Conditional), mode.noiseRecord}, nil
	}
	sums, err := p.sums(ctx, added)
	record := *p.noiseRecord
	record.Offset += sums.constant(noiseVariance(p.setting.site))
	return &noisy{inner.(*Conditional), &record}, err
}

// noiseDescription is the part of a noiseRecord that is stored as JSON.
type noiseDescription struct {
	Shift  float64   `json:"shift"`
	Offset float64   `json:"offset"`
	Seen   float64   `json:"seen"`
	Values []float64 `json:"kernel_log_values,omitempty"` // of the trend
}

// Store implements [posterior.Conditional].
func (p *noisy) Store(b *modelfile.Bundle, isMode bool) {
	p.Conditional.Store(b, isMode)
	if !isMode {
		return
	}
	b, d := b.Sub("noise"), noiseDescription{Shift: p.Shift, Offset: p.Offset, Seen: p.Seen}
	if t := p.Trend; t != nil {
		d.Values = t.Kernel.Values()
		b.PutMatrix("trend_points", t.Z)
		b.PutFloats("trend_weights", t.Weights)
	}
	b.PutValue("description", d)
	p.Model.Store(b)
}

// withNoise extends a restorer to models whose noise varies.
func withNoise(restore posterior.Restorer, columns int) posterior.Restorer {
	return func(b *modelfile.Bundle, mode posterior.Conditional) posterior.Conditional {
		shared, isShared := mode.(*noisy)
		if isShared {
			mode = shared.Conditional
		}
		p := restore(b, mode)
		switch {
		case b.Err() != nil:
		case isShared:
			return &noisy{p.(*Conditional), shared.noiseRecord}
		case mode == nil && b.Sub("noise").Has("description") && b.Require(p.Site().Traits().Quadratic, "the model of its noise is damaged"):
			return &noisy{p.(*Conditional), restoreNoise(b.Sub("noise"), p.(*Conditional).setting.kernel, columns)}
		}
		return p
	}
}

func restoreNoise(b *modelfile.Bundle, k *kernel.Kernel, columns int) *noiseRecord {
	var d noiseDescription
	b.Value("description", &d)
	v := &varyingNoise{Model: noise.Restore(b, columns+1), Shift: d.Shift}
	if d.Values != nil && b.Require(len(d.Values) == len(k.Parameters), "the model of its noise is damaged") {
		z := b.Matrix("trend_points", modelfile.Any, columns)
		v.Trend = &trend{k.With(d.Values), z, b.Floats("trend_weights", z.Rows)}
	}
	return &noiseRecord{v, d.Offset, d.Seen}
}
