package covar

import (
	"gonum.org/v1/gonum/mat"

	public "github.com/vgauss/vgauss/covar"
	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/spec"
)

// Parse reads a form as its flag spells it.
func Parse(text string) (Form, error) {
	form, err := public.Parse(text)
	if err != nil {
		return nil, err
	}
	return Import(form)
}

// Import returns the implementation of a public form, or nil for nil.
func Import(form public.Form) (Form, error) {
	switch f := form.(type) {
	case nil:
		return nil, nil
	case public.Auto:
		return Auto{}, nil
	case public.Full:
		return Full{}, nil
	case public.Diagonal:
		return Diagonal{}, nil
	case public.Banded:
		return Banded(f), nil
	case public.Chevron:
		return Chevron(f), nil
	case public.Sparse:
		return Sparse(f), nil
	case public.Subspace:
		return Subspace(f), nil
	case public.Factor:
		return Factor(f), nil
	case public.Mask:
		return NewMask(f.Pattern()), nil
	case public.Custom:
		return custom{f}, nil
	}
	return nil, spec.Errorf("the covariance form %q has no Best method: see covar.Custom", form)
}

// custom is a user's form.
type custom struct{ form public.Custom }

func (f custom) String() string { return f.form.String() }

// Traits implements [Form].
func (f custom) Traits() Traits {
	return Traits{Width: 1, Concave: true, NeedsDense: true}
}

// Cost implements [Form].
func (f custom) Cost(s Size) cost.Estimate {
	return s.Dense()
}

// Best implements [Form]. It needs a [Dense] precision.
func (f custom) Best(ops dense.Ops, a Precision, _ Covariance) (Covariance, bool) {
	whole := a.(Dense).Clone()
	whole.MirrorLower()
	best, ok := f.form.Best(mat.NewSymDense(a.Dim(), whole.Data))
	if !ok || best.SymmetricDim() != a.Dim() {
		return nil, false
	}
	root := dense.FromGonum(best).Clone()
	if !ops.Cholesky(root) {
		return nil, false
	}
	root.ZeroUpper()
	return &Structured{Form: f.String(), Order: a.Dim(), Panel: root, Determinant: dense.CholeskyLogDet(root)}, true
}
