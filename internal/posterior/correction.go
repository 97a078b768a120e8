package posterior

import (
	"context"
	"errors"

	"github.com/vgauss/vgauss/internal/rows"
)

// Correction says how a posterior was corrected, and how well.
type Correction struct {
	Method         string  `json:"method"`
	Draws          int     `json:"draws"`
	EffectiveDraws float64 `json:"effective_draws"`
	RHat           float64 `json:"r_hat"`
	Gradients      int     `json:"gradients"`
	Nodes          int     `json:"nodes,omitempty"`
}

// The reasons why a posterior is not corrected.
var (
	ErrTooLong  = errors.New("sampling would take too long, or too much memory")
	ErrNotMixed = errors.New("sampling did not converge in the time allowed")
	ErrRemote   = errors.New("sampling needs the rows in this process")
)

// Resampler is a [Conditional] whose posterior may have been corrected. Its components are then no fits at given
// hyperparameters, so it takes more rows by being fitted and corrected again.
type Resampler interface {
	Resample(ctx context.Context, more Addition) (*Posterior, error)
}

// Integrator is a [Conditional] that, as the centre of a corrected mixture, may know better leave-one-out densities than
// Gaussian cavities give.
type Integrator interface {
	// HeldOut returns those of the training rows under the mixture, or nil. Any that is not finite is unknown.
	HeldOut(ctx context.Context, training *rows.Local, mixture *Posterior) ([]float64, error)
}

// integrated returns what an [Integrator] does, or nil if the centre is none.
func (p *Posterior) integrated(ctx context.Context, training *rows.Local) ([]float64, error) {
	if p.centre == nil {
		return nil, nil
	}
	if centre, ok := p.centre.Mode.(Integrator); ok {
		return centre.HeldOut(ctx, training, p)
	}
	return nil, nil
}

// SetCorrection says that the mixture was matched to the exact posterior. Its components then have no sites that a row could be taken
// out of, so leave-one-out starts from the centre: the Gaussian fit at the mean hyperparameters.
func (p *Posterior) SetCorrection(c *Correction, centre Conditional) {
	p.Correction, p.centre = c, New(centre, nil, nil)
}
