// Package sensing reconstructs a signal from a few noisy linear measurements, says how sure it is, and designs the
// measurements to take next.
//
// It fits the sparse linear model
//
//	p(w | y) ∝ N(y | M·w, ν²I) ∏ᵢ φ(bᵢᵀw),
//
// which has heavy-tailed sites φ on linear filters bᵢ, such as an image's differences and wavelets, and no Gaussian prior.
// Unless the filters are orthonormal that prior is not normalised, and the log evidence is a bound only up to a constant.
//
// A loop calls [Model.Fit] once, and then [Posterior.Design] and [Posterior.Update] in turn. [Model.MAP] is the usual
// point estimate, for comparison.
package sensing
