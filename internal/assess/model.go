// Package assess answers questions of a fitted model, in the user's units: how its predictions stand beside known
// targets, what its inputs do, and which of several models predicts best.
package assess

import (
	"math"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/model"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// Model is a fitted model with the recipe of its rows.
type Model struct {
	Recipe       *formula.Recipe
	Posterior    *posterior.Posterior
	Coefficients func() *model.Table // returns nil for a model that has none

	traits site.Traits
	inputs []formula.Input
}

// NewModel returns a model to assess.
func NewModel(recipe *formula.Recipe, p *posterior.Posterior, coefficients func() *model.Table) *Model {
	return &Model{recipe, p, coefficients, p.Mode.Site().Traits(), recipe.Inputs(false)}
}

// Spreads returns the scale of each coefficient's column, by the coefficient's name.
func (m *Model) Spreads() map[string]float64 {
	spreads := map[string]float64{}
	for c, column := range m.coefficientColumns() {
		spreads[c.Name] = column.Scale
	}
	m.eachFurther(func(name, _ string, column rows.Column) {
		if column.Name != formula.Intercept {
			spreads[name] = column.Scale
		}
	})
	return spreads
}

// Predictors returns, by its name, the further predictor of each coefficient that belongs to one.
func (m *Model) Predictors() map[string]string {
	predictors := map[string]string{}
	m.eachFurther(func(name, predictor string, _ rows.Column) { predictors[name] = predictor })
	return predictors
}

func (m *Model) eachFurther(visit func(name, predictor string, column rows.Column)) {
	if !m.Posterior.HasFurther() {
		return
	}
	layout := m.Recipe.Layout()
	for _, g := range layout.Groupings {
		for k := 0; g.Whole && k < len(g.Effects); k++ {
			visit(layout.Name(g.First+k), g.Predictor, g.Effects[k])
		}
	}
}

// Point returns the one number that stands for a prediction, in the user's units.
func Point(recipe *formula.Recipe, traits site.Traits, dist site.Predictive) (point float64) {
	switch {
	case traits.Target == site.Binary:
		return dist.Probability()
	case traits.Censored && traits.Indirect: // the mean of a time may lie far beyond the data
		return dist.Quantile(0.5)
	case traits.Link == site.IdentityLink && recipe.Transform.Target == nil:
		point, _ = dist.LatentMoments() // the centre or the quantile, even where there is no mean
		return recipe.UserValue(point)
	}
	point, _ = recipe.UserMoments(dist)
	return point
}

func (m *Model) manyClasses() bool {
	return m.traits.Target == site.Ordered || m.traits.Target == site.Categorical
}

// valueOr reads a block's vector, for which nil stands for a constant.
func valueOr(values []float64, i int, constant float64) float64 {
	if values == nil {
		return constant
	}
	return values[i]
}

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
