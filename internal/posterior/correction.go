package posterior

import (
	"context"
	"errors"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/rows"
)

// Policy says when the Gaussian is corrected.
type Policy string

// The zero value is [Never].
const (
	Auto   Policy = "auto"
	Never  Policy = "never"
	Always Policy = "always"
)

// Budget returns the work that a correction may take: 30 seconds on two cores, or an hour if it was asked for.
func (p Policy) Budget() float64 {
	if p == Always {
		return 3600 * cost.Budget
	}
	return 30 * cost.Budget
}

// Failure returns the note on a posterior that should have been corrected.
func (p Policy) Failure(reason error) string {
	if p == Always {
		return "the posterior is not corrected, and may be unreliable: " + reason.Error()
	}
	note := "the posterior is far from Gaussian, so these intervals are unreliable: they may be shifted or too narrow. " +
		"It is not corrected, since " + reason.Error()
	if errors.Is(reason, ErrTooLong) || errors.Is(reason, ErrNotMixed) {
		note += "; --correct always allows longer"
	}
	return note
}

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
	ErrTooLong  = errors.New("that would take too long, or too much memory")
	ErrNotMixed = errors.New("sampling did not converge in the time allowed")
	ErrRemote   = errors.New("that needs the rows in this process")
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
