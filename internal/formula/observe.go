package formula

import (
	"context"

	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Observe is [Recipe.Observations], with an error for the first target that the likelihood does not admit. A survey of
// the same table, unless nil, may spare a search for missing values.
func (r *Recipe) Observe(ctx context.Context, t *table.Table, likelihood site.Site, survey *Survey) (*Encoded, error) {
	use := observing
	if survey != nil && len(survey.Findings) == 0 {
		use = reobserving
	}
	observed, err := r.encode(ctx, t, use)
	if err != nil || likelihood.Traits().Target == site.Real {
		return observed, err
	}
	if i, err := site.CheckAll(likelihood, observed.Y, observed.Trials); err != nil {
		return nil, &table.Error{Row: t.First + observed.TableRow(i) + 1, Column: r.Target.Name, Cause: err.Error()}
	}
	return observed, nil
}
