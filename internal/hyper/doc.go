// Package hyper learns hyperparameters θ, for every kind of model.
//
// A model is an [Objective]: the bound on the evidence at the best Gaussian for a given θ, with its
// gradient. Each [Parameter] has a prior. [Search] finds the mode of bound + log prior, and
// [Integrate] approximates the posterior around it, by a profile along each parameter joined in a
// Gaussian copula. It returns that [Distribution], and the nodes at which fits are to be mixed.
package hyper
