package formula

import (
	"context"
	"encoding/gob"
	"fmt"
	"math"
	"strings"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/warp"
	"github.com/vgauss/vgauss/site"
)

// Transform is what a Gaussian process does to its rows beyond scaling them.
type Transform struct {
	warp.Set

	// NonNegative and AtMostOne say that the target keeps to these bounds, and so do its predictions.
	NonNegative bool `json:"non_negative,omitempty"`
	AtMostOne   bool `json:"at_most_one,omitempty"`
	// LogJacobian is what the target's warp adds to the log density of the training rows.
	LogJacobian float64 `json:"log_jacobian,omitempty"`
}

// IsZero reports whether t does nothing.
func (t Transform) IsZero() bool { return t.Set.IsZero() && !t.NonNegative && !t.AtMostOne }

// Warped returns the recipe that also applies the warps. Its bounds are the tightest, until [Recipe.Including] has
// seen the rows.
func (r *Recipe) Warped(warps warp.Set) *Recipe {
	warped := *r
	warped.Transform = Transform{Set: warps, NonNegative: r.Coding == Measurement}
	// Many a small number stays below 1 by chance, so the rows must also have piled up against a ceiling.
	warped.Transform.AtMostOne = warps.Target != nil && warps.Target.Right > 0 && r.TargetCentre+r.TargetScale*warps.Target.High > 0.8
	return &warped
}

// Including returns the recipe for a model that is also fitted to the rows of source, which r made: without any
// bound that they cross, and with their Jacobian.
func (r *Recipe) Including(ctx context.Context, source rows.Source) (*Recipe, error) {
	if t := r.Transform; t.Target == nil && !t.NonNegative {
		return r, nil
	}
	const rounding = 1e-9
	sums, err := source.Sum(ctx, &targetPass{r.Transform.Target, -r.TargetCentre/r.TargetScale - rounding, (1-r.TargetCentre)/r.TargetScale + rounding})
	if err != nil {
		return nil, err
	}
	wider := *r
	t := &wider.Transform
	t.LogJacobian += sums[0]
	t.NonNegative = t.NonNegative && sums[1] == 0
	t.AtMostOne = t.AtMostOne && t.NonNegative && sums[2] == 0
	return &wider, nil
}

func init() { gob.Register(&targetPass{}) }

// targetPass sums the log Jacobian of warped targets, and counts those that were below Low and above High.
type targetPass struct {
	Warp      *warp.Warp
	Low, High float64
}

func (*targetPass) Size() int { return 3 }

func (p *targetPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	plain := rows.Block{Y: scratch.Floats(len(b.Y)), Weight: b.Weight}
	for i, z := range b.Y {
		plain.Y[i] = p.Warp.Inverse(z)
		if plain.Y[i] < p.Low {
			reply[1]++
		} else if plain.Y[i] > p.High {
			reply[2]++
		}
	}
	reply[0] += p.Warp.LogJacobian(&plain)
}

// Observed takes the target of an encoded row back to the user's units.
func (r *Recipe) Observed(scaled float64) float64 {
	return r.TargetCentre + r.TargetScale*r.Transform.Target.Inverse(scaled)
}

// UserValue takes a latent value, or a quantile or a draw of the target, to the user's units.
func (r *Recipe) UserValue(scaled float64) float64 { return r.bounded(r.Observed(scaled)) }

func (r *Recipe) bounded(y float64) float64 {
	if r.Transform.NonNegative {
		y = max(y, 0)
	}
	if r.Transform.AtMostOne {
		y = min(y, 1)
	}
	return y
}

// UserSlope returns the user's units for each scaled unit, at a scaled value of the target. A density there is
// divided by it.
func (r *Recipe) UserSlope(scaled float64) float64 {
	w := r.Transform.Target
	return r.TargetScale / w.Slope(w.Inverse(scaled))
}

// UserMoments returns the mean and deviation of a new target in the user's units.
func (r *Recipe) UserMoments(dist site.Predictive) (mean, sd float64) {
	w := r.Transform.Target
	if w == nil {
		moments := site.Predictive.Moments
		if r.BodyMoments {
			moments = site.Predictive.BodyMoments
		}
		mean, sd = moments(dist)
		return r.UserValue(mean), r.TargetScale * sd
	}
	variance, seen := 0.0, 0.0
	for c, part := range dist.Components { // only Gaussian noise is warped
		centre, spread := site.Predictive{Components: dist.Components[c : c+1]}.Moments()
		own, within := w.Moments(centre, spread*spread)
		gap := own - mean
		variance += part.Weight * (within + gap*gap*seen/(seen+part.Weight))
		seen += part.Weight
		mean += gap * part.Weight / seen
	}
	return r.bounded(r.TargetCentre + r.TargetScale*mean), r.TargetScale * math.Sqrt(variance/seen)
}

// Transformed names a column that is warped, and says how.
type Transformed struct{ Column, Expression string }

// Transformations lists the warps in the user's units, the target's first.
func (r *Recipe) Transformations() (list []Transformed) {
	if w := r.Transform.Target; w != nil {
		list = append(list, Transformed{r.Target.Name, describeWarp(w, r.Target.Name, r.TargetCentre, r.TargetScale)})
	}
	columns := r.plainUnits().Columns
	for _, in := range r.Transform.Inputs {
		c := columns[in.Column]
		name := c.Name
		if in.Floor != nil {
			name = fmt.Sprintf("max(%s, %.4g)", name, c.Centre+c.Scale**in.Floor)
		}
		if in.Ceiling != nil {
			name = fmt.Sprintf("min(%s, %.4g)", name, c.Centre+c.Scale**in.Ceiling)
		}
		list = append(list, Transformed{c.Name, describeWarp(&in.Warp, name, c.Centre, c.Scale)})
	}
	return list
}

func describeWarp(w *warp.Warp, name string, centre, scale float64) string {
	var parts []string
	if w.Left > 0 {
		pole := centre + scale*(w.Low-1/w.Left)
		parts = append(parts, fmt.Sprintf("log(%s %s %.4g)", name, map[bool]string{true: "-", false: "+"}[pole > 0], math.Abs(pole)))
	}
	if w.Right > 0 {
		parts = append(parts, fmt.Sprintf("- log(%.4g - %s)", centre+scale*(w.High+1/w.Right), name))
	}
	if parts == nil {
		return name
	}
	return strings.Join(parts, " ")
}
