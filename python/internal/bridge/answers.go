package bridge

import (
	"bytes"
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/report"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// answers holds the arguments of the operations in this file.
type answers struct {
	Groups    vgauss.Groups
	Effects   vgauss.EffectOptions
	Contrasts []string
	Models    []int64 // to compare, under the request's Names
}

// described returns a result that Python prints as text, and also gives as a dictionary.
func described(text string, fields any, notes []string) result {
	for _, note := range notes {
		text += "note: " + report.Plain(note) + "\n"
	}
	return result{value: map[string]any{"text": text, "fields": fields}}
}

func (r *request) effects(ctx context.Context) (result, error) {
	if err := vgauss.CheckLevel(r.Effects.Level); err != nil {
		return result{}, err
	}
	e, err := r.model().Effects(ctx, r.table, r.Effects)
	if err != nil {
		return result{}, err
	}
	return described(report.Effects(e), e, nil), r.unusable(e.Findings)
}

func (r *request) contrasts(ctx context.Context) (result, error) {
	e, err := r.model().Contrasts(ctx, r.Level, r.Contrasts...)
	if err == nil && r.Exponentiate {
		err = r.model().ExponentiateContrasts(e)
	}
	if err != nil {
		return result{}, err
	}
	return described(report.Effects(e), e, nil), nil
}

func (r *request) compare(ctx context.Context) (result, error) {
	models := make([]*vgauss.Model, len(r.Models))
	for i, id := range r.Models {
		models[i] = lookup[*vgauss.Model](id)
	}
	c, err := vgauss.Compare(ctx, r.table, r.Names, models)
	if err != nil {
		return result{}, err
	}
	return described(report.Comparison(c), c, c.Notes), nil
}

func (r *request) report(ctx context.Context) (result, error) {
	page, err := report.NewPage(ctx, r.model(), r.table, r.Level)
	if err != nil {
		return result{}, err
	}
	var html bytes.Buffer
	err = page.WriteHTML(&html)
	return result{body: [][]byte{html.Bytes()}}, cmp.Or(err, r.unusable(page.Assessment.Findings))
}

// replicate gives the number of usable rows. The body has their targets, then a line for each draw of their log
// likelihoods, and then a line for each draw of new targets.
func (r *request) replicate(ctx context.Context) (result, error) {
	found, err := r.model().Replicate(ctx, r.table, r.N, r.Seed)
	if err != nil {
		return result{}, err
	}
	body := [][]byte{cast[byte](found.Observed)}
	for _, draws := range []*mat.Dense{found.LogLikelihood, found.Replicated} {
		for i := range r.N {
			body = append(body, cast[byte](draws.RawRowView(i)))
		}
	}
	return result{len(found.Observed), body}, r.unusable(found.Findings)
}

// covariance gives the means that "mean" does, and then the covariance that goes with its deviations.
func (r *request) covariance(ctx context.Context) (result, error) {
	r.Spread = true
	moments, err := r.mean(ctx)
	if err != nil {
		return result{}, err
	}
	_, latent, err := r.model().Joint(ctx, r.table)
	if err != nil {
		return result{}, err
	}
	mean, sd, covariance := cast[float64](moments.body[0]), cast[float64](moments.body[1]), mat.DenseCopyOf(latent)
	logLink := r.model().Traits().Link == site.LogLink
	covariance.Apply(func(i, j int, c float64) float64 {
		switch {
		case i == j:
			return sd[i] * sd[i]
		case logLink: // of two lognormal rates
			return mean[i] * mean[j] * math.Expm1(c)
		}
		return c
	}, covariance)
	return result{body: [][]byte{moments.body[0], cast[byte](covariance.RawMatrix().Data)}}, nil
}

func (r *request) ownGroups() bool { return r.Groups == "" || r.Groups == vgauss.KnownGroups }

func (r *request) populationProbabilities(ctx context.Context) (result, error) {
	p, err := r.predictions(ctx, 0)
	if err != nil {
		return result{}, err
	}
	var list []table.Column
	for k, class := range r.model().Classes() {
		list = append(list, gather(class, p, func(p *vgauss.Prediction) float64 {
			switch {
			case p.Probabilities != nil:
				return p.Probabilities[k]
			case k == 0:
				return 1 - p.Mean
			}
			return p.Mean
		}))
	}
	return columns(list...), nil
}
