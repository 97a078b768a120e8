package formula

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
	"github.com/vgauss/vgauss/table"
)

// EvaluateTarget returns, for each row of t, the value of a target that is named as [Target] names
// it, or NaN if that is missing. With classes it gives the position among them, or -1 for none.
func EvaluateTarget(ctx context.Context, target string, classes []string, t *table.Table) ([]float64, Findings, error) {
	request := Request{Formula: target + " ~ 1"}
	if newHeader(t).find(target) != absent {
		request.Formula = syntax.Column(target).String() + " ~ 1"
	}
	p, err := plan(request, t, nil, nil)
	if err != nil {
		return nil, nil, err
	}
	d := &p.design
	if d.Target.Kind == text && classes == nil {
		d.Target.Kind, d.Inputs[0].Kind = number, table.Number
	}
	s, err := d.screen(ctx, t, surveying)
	if err != nil {
		return nil, nil, err
	}
	if classes != nil {
		known, positions := input{Labels: classes}, map[levelKey]float64{}
		known.indexLabels()
		for i, value := range s.y {
			key := levelKey{Value: value}
			if c := &s.bound[0]; d.Target.Kind == text {
				key = levelKey{Label: c.Levels[c.Codes[s.usable.row(i)]]}
			}
			position, seen := positions[key]
			if !seen {
				position = float64(known.level(d.showLevels(&d.Target, []level{{Key: key}})[0]))
				positions[key] = position
			}
			s.y[i] = position
		}
	}
	values := slices.Repeat([]float64{math.NaN()}, s.n)
	for i, value := range s.y {
		values[s.usable.row(i)] = value
	}
	return values, s.findings, nil
}
