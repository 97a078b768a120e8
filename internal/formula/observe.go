package formula

import (
	"context"

	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Observe is [Recipe.Observations], with an error for the first target that the likelihood does not admit.
func (r *Recipe) Observe(ctx context.Context, t *table.Table, likelihood site.Site) (*Encoded, error) {
	observed, err := r.Observations(ctx, t)
	if err != nil || likelihood.Traits().Target == site.Real {
		return observed, err
	}
	for i, y := range observed.Y {
		trials := 1.0
		if observed.Trials != nil {
			trials = observed.Trials[i]
		}
		if err := likelihood.Check(y, trials); err != nil {
			return nil, &table.Error{Row: t.First + observed.TableRow(i) + 1, Column: r.Target.Name, Cause: err.Error()}
		}
	}
	return observed, nil
}
