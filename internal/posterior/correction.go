package posterior

import (
	"context"
	"errors"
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

// SetCorrection says that the mixture was matched to draws. Its components then have no sites that a row could be taken
// out of, so leave-one-out starts from the centre: the Gaussian fit at the draws' mean hyperparameters.
func (p *Posterior) SetCorrection(c *Correction, centre Conditional) {
	p.Correction, p.centre = c, New(centre, nil, nil)
}
