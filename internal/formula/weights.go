package formula

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/table"
)

// WeightKinds lists the values of [Request.WeightKind].
func WeightKinds() []string { return []string{"frequency", "precision", "sampling"} }

// weighting says how a design's column of weights, or of standard errors, becomes the rows' weights.
type weighting struct {
	Kind   rows.Weighting `json:"kind,omitempty"`
	Errors bool           `json:"errors,omitempty"` // the column holds standard errors
	Factor float64        `json:"factor,omitempty"` // multiplies every weight, unless it is 0

	// Shares says that the target is a share of the trials, not a number of them.
	Shares bool `json:"shares,omitempty"`
}

func (r Request) validateWeights() error {
	switch {
	case r.WeightKind != "" && !slices.Contains(WeightKinds(), r.WeightKind):
		return spec.Unknown("kind of weight", r.WeightKind, WeightKinds())
	case r.SE != "" && (r.Weights != "" || r.WeightKind != ""):
		return spec.Errorf("give --se or --weights, not both")
	case r.WeightKind != "" && r.Weights == "":
		return spec.Errorf("--weight-kind needs --weights")
	}
	return nil
}

// Weighting returns what the request's weights mean.
func (r Request) Weighting() rows.Weighting {
	switch {
	case r.SE != "" || r.WeightKind == "precision":
		return rows.Precisions
	case r.WeightKind == "sampling":
		return rows.Sampled
	}
	return rows.Repeats
}

func (p *planner) addWeighting() {
	p.design.Weighting = weighting{Kind: p.Request.Weighting(), Errors: p.SE != "", Shares: p.Shares}
	if p.SE != "" {
		p.Weight = new(p.compile(syntax.Column(p.resolve(p.SE))))
	}
}

// weights fills the frame's part of dst.
func (s *screener) weights(dst []float64) {
	if s.Weight == nil {
		return
	}
	w := dst[s.start:][:s.n]
	if !s.Weighting.Errors {
		s.repeats(dst, s.Weight)
	} else {
		for i, se := range s.finite(s.Weight) {
			if w[i] = 1 / (se * se); !s.dropped[i] && !(se > 0 && w[i] > 0 && isFinite(w[i])) {
				s.fail(i, s.Weight.Label, "%v cannot be a standard error", se)
			}
		}
	}
	for i := 0; i < len(w) && s.Weighting.Factor > 0; i++ {
		w[i] *= s.Weighting.Factor
	}
}

// weightSums summarises the weights of some rows, without their trials.
type weightSums struct {
	Total, Squares, Logs float64
	Fractional           bool
}

func (w *weightSums) add(weights []float64) {
	for _, weight := range weights {
		w.merge(weightSums{weight, weight * weight, math.Log(weight), weight != math.Trunc(weight)})
	}
}

func (w *weightSums) merge(other weightSums) {
	*w = weightSums{w.Total + other.Total, w.Squares + other.Squares, w.Logs + other.Logs, w.Fractional || other.Fractional}
}

// normalize scales weights that are not repeats, and reports whether the rows must then be surveyed again. Their mean
// becomes 1. A kernel has no sandwich to allow for sampling weights, so those add up to Kish's effective number of rows.
func (d *Draft) normalize(s *Survey) bool {
	w := &d.Weighting
	if w.Kind == rows.Repeats || w.Factor > 0 {
		return false
	}
	if w.Factor = float64(s.Rows) / s.Weights.Total; w.Kind == rows.Sampled && d.Kernel {
		w.Factor = s.Weights.Total / s.Weights.Squares
	}
	return w.Factor > 0
}

// KnownNoise returns the standard error of a row of weight 1, in the user's units, or 0 if the rows have none.
func (d *Draft) KnownNoise() float64 {
	if !d.Weighting.Errors {
		return 0
	}
	return math.Sqrt(d.Weighting.Factor)
}

// LogWeight returns the sum of the logarithms of the rows' weights.
func (d *Draft) LogWeight() float64 { return d.first.Weights.Logs }

// HasShares reports whether the target may be shares of trials, with the trials as whole weights.
func (d *Draft) HasShares() bool {
	return d.Weight != nil && d.Trials == nil && d.Weighting.Kind == rows.Repeats && !d.first.Weights.Fractional &&
		d.Target.Kind == number && d.first.NotCounts && !d.first.NotShares
}

// SettleWeights takes weights of no stated kind as repeats, with a note, if they are small whole numbers or the counts of
// a table. Any others are an error: as repeats they could make the intervals many times too narrow. The table has no
// rows if those are elsewhere.
func (d *Draft) SettleWeights(t *table.Table) error {
	const smallMean = 10
	if d.Weight == nil || d.request.WeightKind != "" || d.request.SE != "" {
		return nil
	}
	w, name := d.first.Weights, d.Inputs[d.Weight.column()].Name
	if w.Fractional || w.Total > smallMean*float64(d.first.Rows) && !isTableOfCounts(t, name) {
		return spec.Errorf("the weights %.60q do not look like repeats, so say what they are with --weight-kind: "+
			"frequency (repeated rows), precision (inverse variances) or sampling (a survey's)", name)
	}
	d.notef("the weights are taken as repeats, so the %d rows count for %.0f; if they are not, give --weight-kind", d.first.Rows, w.Total)
	return nil
}

// isTableOfCounts reports whether every column but the counts repeats its values, and yet no two rows agree in all.
func isTableOfCounts(t *table.Table, counts string) bool {
	type step struct {
		before int
		value  uint64
	}
	n := t.Len()
	cell, cells := make([]int, n), 0
	for _, c := range t.Columns {
		if c.Name == counts {
			continue
		}
		values, numbers := map[uint64]bool{}, map[step]int{}
		for i := range cell {
			key := step{before: cell[i]}
			if c.Codes != nil {
				key.value = uint64(c.Codes[i])
			} else {
				key.value = math.Float64bits(c.At(i))
			}
			if _, seen := numbers[key]; !seen {
				numbers[key] = len(numbers)
			}
			cell[i], values[key.value] = numbers[key], true
		}
		if cells = len(numbers); 2*len(values) > n && len(t.Columns) > 2 {
			return false
		}
	}
	return n > 0 && cells == n && t.Sparse == nil
}

// Weighting returns what the weights of the recipe's rows mean.
func (r *Recipe) Weighting() rows.Weighting { return r.Design.Weighting.Kind }

// TrialColumns names those from which a row's trials are found.
func (r *Recipe) TrialColumns() (names []string) {
	if e := r.Design.Trials; e != nil {
		for _, s := range e.Steps {
			if s.readsInput() {
				names = append(names, r.Design.Inputs[s.Input].Name)
			}
		}
	}
	return names
}

// Trials returns those of each row of t, with NaN where they are missing. It returns nil if the model has no trials, or t
// none of their columns.
func (r *Recipe) Trials(ctx context.Context, t *table.Table) ([]float64, error) {
	if h := newHeader(t); !slices.ContainsFunc(r.TrialColumns(), func(name string) bool { return h.find(name) != absent }) {
		return nil, nil
	}
	own := &design{Offsets: []expression{*r.Design.Trials}}
	own.Offsets[0].Steps = slices.Clone(own.Offsets[0].Steps)
	for k, s := range own.Offsets[0].Steps {
		if s.readsInput() {
			own.Offsets[0].Steps[k].Input, own.Inputs = len(own.Inputs), append(own.Inputs, r.Design.Inputs[s.Input])
		}
	}
	own.Predictors = len(own.Inputs)
	s, err := own.screen(ctx, t, predicting)
	if err != nil {
		return nil, err
	}
	trials := slices.Repeat([]float64{math.NaN()}, t.Len())
	for i, n := range s.offset {
		if trials[s.usable.row(i)] = n; n < 0 || n != math.Trunc(n) {
			return nil, &table.Error{Row: t.First + s.usable.row(i) + 1, Column: r.Design.Trials.Label, Cause: showNumber(n) + " is no number of trials"}
		}
	}
	return trials, nil
}
