// Package linear fits Bayesian linear and generalised linear models, with group effects.
//
// It chooses the priors and the covariance form for the columns that package formula lays out,
// has package infer fit them, integrates over scales that few rows leave uncertain, and reports
// coefficients in the user's units.
package linear
