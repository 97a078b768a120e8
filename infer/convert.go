package infer

import (
	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	public "github.com/vgauss/vgauss/rows"
)

func (p Problem) internal() solve.Problem {
	problem := solve.Problem{Source: internalSource(p.Source), Site: p.Site, Priors: internalPriors(p.Priors)}
	for _, t := range p.Terms {
		problem.Terms = append(problem.Terms, solve.Term{Site: t.Site, Source: internalSource(t.Source), Operator: rows.Import(t.Operator), Y: t.Y})
	}
	if f := p.Factor; f != nil {
		problem.Factor = &solve.Factor{Mean: f.Mean, Covariance: f.Covariance}
	}
	return problem
}

func internalSource(s public.Source) rows.Source {
	if s == nil {
		return nil
	}
	b := s.Whole()
	return rows.NewLocal(&rows.Block{X: internalMatrix(b.X), Y: b.Y, Weight: b.Weight, Offset: b.Offset, Trials: b.Trials, Extra: b.Extra})
}

func internalMatrix(h public.Matrix) rows.Matrix {
	switch h := h.(type) {
	case rows.Dense:
		return h
	case *public.Sparse:
		return (*rows.Sparse)(h)
	}
	whole := dense.New(h.Dims())
	for i := range whole.Rows {
		h.AddRow(whole.Row(i), i, 1)
	}
	return rows.Dense{Matrix: whole}
}

func internalPriors(priors []Prior) (converted []solve.Prior) {
	for _, p := range priors {
		converted = append(converted, solve.Prior{
			Coefficients: p.Coefficients, Site: p.Site, Floor: p.Floor, Ceiling: p.Ceiling, Separate: p.Separate, Charge: p.Charge, Scales: p.Scales,
		})
	}
	return converted
}

func exportedPriors(priors []solve.Prior) (converted []Prior) {
	for _, p := range priors {
		converted = append(converted, Prior{p.Coefficients, p.Site, p.Floor, p.Ceiling, p.Separate, p.Charge, p.Scales})
	}
	return converted
}

func (o Options) internal() (solve.Options, error) {
	form, err := covar.Import(o.Form)
	options := solve.Options{
		Form: form, Method: solve.Method(o.Method), Tolerance: o.Tolerance, IndependentClasses: o.IndependentClasses,
		Control: hyper.Control{Optimize: true, MaxIterations: o.MaxIterations, Seed: o.Seed},
	}
	if o.Start != nil {
		options.Start = o.Start.internal()
	}
	if o.Progress != nil {
		options.Progress = func(p hyper.Progress) { o.Progress(Progress(p)) }
	}
	return options, err
}

func (p *Posterior) internal() *solve.Posterior {
	return &solve.Posterior{
		Mean: p.Mean, Covariance: p.Covariance.(covar.Covariance), Exact: p.Exact,
		Site: p.Site, Terms: p.Terms, Priors: internalPriors(p.Priors), Method: solve.Method(p.Method),
	}
}

func exported(p *solve.Posterior) *Posterior {
	r := p.Report
	return &Posterior{
		Mean: p.Mean, Covariance: p.Covariance, Exact: p.Exact, Site: p.Site, Terms: p.Terms, Priors: exportedPriors(p.Priors), Method: Method(p.Method),
		Report: Report{r.Method, r.LogEvidence, r.IsLowerBound, r.Converged, r.Evaluations, r.Covariance, r.Notes},
	}
}
