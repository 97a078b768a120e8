package solve

import (
	"context"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
)

// chooseSystem returns the system that suits the problem's shape, the form and the method.
func chooseSystem(ctx context.Context, m *model, options Options) (system, error) {
	ops := dense.On(ctx)
	_, local := m.size()
	_, isFull := options.Form.(covar.Full)
	isEP, fewRows := m.method.Method == site.EP, m.shape.PrefersWoodbury()
	switch {
	case m.outputs() > 1:
		return newSoftmax(ctx, m, options)
	case isEP && (!isFull || !local):
		return nil, spec.Errorf("method ep needs the full covariance, and the rows in this process; use gkl")
	case isFull && local && (isEP || fewRows):
		return newDual(ops, m, fewRows), nil
	case m.method.Lanczos > 0 && !local:
		return nil, spec.Errorf("method %v needs the rows in this process", m.method)
	case !isFull && local && (!m.shape.PrefersDense(options.Form) || options.matrixFree):
		return newMatrixFree(ops, m, options.Form), nil
	}
	return newPrimal(ops, m, options), nil
}
