package posterior

import "fmt"

// Report is what a finished fit says of itself.
type Report struct {
	Method          string           `json:"method"`
	LogEvidence     float64          `json:"log_evidence"`
	IsLowerBound    bool             `json:"is_lower_bound"`
	Converged       bool             `json:"converged"`
	Evaluations     int              `json:"evaluations"`
	Covariance      string           `json:"covariance,omitempty"` // a linear model's form, as its flag spells it
	Probes          int              `json:"probes,omitempty"`     // the draws that corrected a constrained form's variances
	Propagated      bool             `json:"propagated,omitempty"` // a Gaussian process was corrected by EP
	Kernel          string           `json:"kernel,omitempty"`
	Inducing        int              `json:"inducing,omitempty"`
	Nearest         int              `json:"nearest,omitempty"`
	Hyperparameters []Hyperparameter `json:"hyperparameters"`  // at the mode; all but the likelihood's, which its site holds
	Inputs          []Relevance      `json:"inputs,omitempty"` // most relevant first
	Smooths         []Smooth         `json:"smooths,omitempty"`
	Notes           []string         `json:"notes"`
}

// Notef adds a note.
func (r *Report) Notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Hyperparameter is a named value, such as "prior.scale", in the user's units.
type Hyperparameter struct {
	Name    string  `json:"name"`
	Value   float64 `json:"value"`
	Learned bool    `json:"learned"`
}

// Smooth gives the effective degrees of freedom of a penalised term.
type Smooth struct {
	Name string  `json:"name"`
	EDF  float64 `json:"edf"`
}

// Relevance says how much a GP depends on one input. It is free of units.
type Relevance struct {
	Name      string  `json:"name"`
	Relevance float64 `json:"relevance"`
}
