// Package site holds the one-dimensional potentials φ(f) of which likelihoods
// and priors are made, and all that a solver or a prediction asks of them.
//
// A [Site] is an immutable value, safe for concurrent use, that travels through
// gob and JSON (see [Stored]). Given a [Batch] of observations and Gaussian
// marginals N(m, v) of f, [Site.Expect] fills, for each row,
//
//	I = E log φ(f),   a = ∂I/∂m,   λ = −2 ∂I/∂v
//
// to about 1e-8 at any variance. A [Rule] fills the same three numbers for
// Laplace's method, the local bound or expectation propagation. [Predictive] is
// the distribution of a new observation. A likelihood of several predictors,
// such as the softmax, gives them through [ExpectJoint]. [Vary] gives a
// parameter a predictor of its own, and [Censored] admits censored targets.
//
// To add a likelihood, write one file with a family (its traits, parameters and
// start) and a density, and list the family in families.go. The density needs
// only its logarithm: expectations, tilted moments and predictive densities
// come from quadrature unless it overrides them (see density.go).
package site
