// Package model is the latent Gaussian model on coefficients:
//
//	y ~ likelihood(f₁ … f_K),   f = Σ terms,   a term's coefficients ~ its prior given θ,   θ ~ prior
//
// It puts the terms into one problem for package solve, makes the result a posterior, and takes coefficients back to
// the user's units. It knows no kind of term.
package model
