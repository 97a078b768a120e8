package vgauss

import (
	"context"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/warp"
)

// Transformation says how a GP warps one column, such as "log(price - 310)". That holds over the range of the training
// rows, and its tangents beyond. The result is rescaled to the column's own mean and deviation, and the kernel and the
// noise are reported on that scale.
type Transformation struct {
	Column     string `json:"column"`
	Expression string `json:"expression"`
}

// Transformations lists the columns that the model warps, the target first.
func (m *Model) Transformations() (list []Transformation) {
	for _, t := range m.recipe.Transformations() {
		list = append(list, Transformation(t))
	}
	return list
}

// WarpsTarget reports whether the model warps its target. A prediction's LatentMean is then its median, not its Mean.
func (m *Model) WarpsTarget() bool { return m.recipe.Transform.Target != nil }

// warper returns the function by which a fit has the problem's rows made anew with the warps that it chose, or nil
// if it may choose none.
func (p *problem) warper(ctx context.Context, o *Options) warp.Apply {
	if o.Transform == "none" || o.NoStandardize {
		return nil
	}
	if notify := p.control.Progress; notify != nil {
		p.control.Progress = func(at hyper.Progress) {
			at.Bound += p.recipe.Transform.LogJacobian
			notify(at)
		}
	}
	return func(warps warp.Set) (_ rows.Source, err error) {
		p.recipe = p.recipe.Warped(warps)
		if !warps.IsZero() {
			if p.source, err = p.data.Rows(ctx, p.recipe, p.likelihood); err != nil {
				return nil, err
			}
		}
		p.recipe, err = p.recipe.Including(ctx, p.source)
		return p.source, err
	}
}
