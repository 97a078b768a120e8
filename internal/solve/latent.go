package solve

import (
	"cmp"
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// Latent is the posterior over the function values f of a Gaussian process with the prior N(0, K).
// The zero value is ready to use, and each Fit reuses the memory and the result of the last.
type Latent struct {
	// Shift and Precision are each row's Gaussian site exp(νf − λf²/2). Fit starts from them if
	// they have an entry for every row.
	Shift, Precision []float64

	Alpha          []float64 // the mean at new inputs is k*ᵀ·α
	Mean, Variance []float64 // of f at the rows, without Offset and Extra
	Capacitance    covar.Capacitance
	Report         posterior.Report

	system  *functionSpace
	inverse dense.Matrix
}

// Fit conditions on the observations in b, whose X is not read, under the likelihood s at its present
// parameters. K is the lower triangle of the row-major k. Options.Form and Options.Start are not used.
// It returns [ErrNotFinite] if K is too far from positive semidefinite.
func (l *Latent) Fit(ctx context.Context, k dense.Matrix, b *rows.Block, s site.Site, options Options) error {
	if n := k.Rows; l.inverse.Rows != n {
		l.inverse, l.Alpha = dense.New(n, n), make([]float64, n)
	}
	l.system = &functionSpace{latent: l, k: k}
	return l.fit(ctx, l.system, b, s, options)
}

func (l *Latent) fit(ctx context.Context, prior space, b *rows.Block, s site.Site, options Options) error {
	n, method := len(l.Alpha), options.Method
	if err := method.Check(s); err != nil {
		return err
	}
	if method.Lanczos = 0; s.Traits().Quadratic {
		method = Method{}
	}
	observed := *b
	observed.X = rows.Dense{Matrix: dense.ByRow(n, 0, nil)}
	l.system.sitewise = newSitewise(&model{terms: []Term{{Site: s}}, method: method}, prior, []*rows.Block{&observed}, []int{n})

	it := newIteration(l.system, method, false, options.Control)
	if err := l.start(ctx, it); err != nil {
		return err
	}
	tolerance := cmp.Or(options.Tolerance, defaultTolerance/10)
	if options.Tolerance == 0 && float64(n)*float64(n)*float64(n)/3 < cheapWork/4 {
		tolerance = 1e-14
	}
	if err := cmp.Or(it.solve(ctx, tolerance), l.system.settle(ctx)); err != nil {
		return err
	}
	at := l.system.accepted
	l.Shift, l.Precision, l.Mean, l.Variance = at.shift, at.precision, at.mean, at.variance
	l.Report = posterior.Report{LogEvidence: at.evidence}
	it.report(&l.Report, Method{Rule: options.Method.Rule})
	return nil
}

// start tries the last sites, then those without their negative precisions, then the stand-ins.
func (l *Latent) start(ctx context.Context, it *iteration) error {
	at := l.system.accepted
	if len(l.Shift) == len(at.shift) && len(l.Precision) == len(at.shift) {
		copy(at.shift, l.Shift)
		copy(at.precision, l.Precision)
		for {
			if ok, err := it.restart(ctx); ok || err != nil {
				return err
			}
			if !slices.ContainsFunc(at.precision, func(lambda float64) bool { return lambda < 0 }) {
				break
			}
			for i, lambda := range at.precision {
				if lambda < 0 {
					at.shift[i], at.precision[i] = 0, 0
				}
			}
		}
	}
	l.system.startCold(false)
	return mustBeFinite(it.restart(ctx))
}

// Gradient returns the evidence's gradient in the likelihood's free parameters, and sets the lower
// triangle of the row-major r to R, so that its derivative in a parameter θ of the kernel is
// ½ tr[(ααᵀ − R)·∂K/∂θ]. Under Laplace's method both leave out how the mode moves. It may be called
// once after each Fit, and r may be k.
func (l *Latent) Gradient(ctx context.Context, r dense.Matrix) []float64 {
	l.Capacitance.Residual(dense.On(ctx), l.inverse, r)
	return l.system.gradient()
}

// functionSpace is the sitewise system on function values, and its space.
type functionSpace struct {
	sitewise
	latent *Latent
	k      dense.Matrix
}

func (f *functionSpace) condition(ops dense.Ops, at *siteState) (atMean, logVolume float64, ok bool) {
	c, alpha := &f.latent.Capacitance, f.latent.Alpha
	if !c.Factorize(ops, f.k, at.precision) {
		return 0, 0, false
	}
	copy(alpha, at.shift)
	c.Solve(ops, f.k, alpha)
	ops.Symv(1, f.k, alpha, 0, at.mean)
	c.Marginals(ops, f.k, at.variance, f.latent.inverse)
	// The prior's normaliser and det K in the volume cancel.
	return -simd.Dot(alpha, at.mean) / 2, -c.LogDet() / 2, true
}

func (f *functionSpace) variance(ops dense.Ops, weight []float64) float64 {
	solved, product := slices.Clone(weight), make([]float64, len(weight))
	f.latent.Capacitance.Solve(ops, f.k, solved)
	ops.Symv(1, f.k, solved, 0, product)
	return max(0, simd.Dot(weight, product))
}
