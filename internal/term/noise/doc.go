// Package noise learns how the size of a regression's noise changes from row to row, given each row's leave-one-out
// residual. It knows nothing of the regression itself.
//
// The logarithm g of the noise's deviation is a sum of terms: smooth curves in one input, surfaces in two, and effects of
// a category's levels. Each has a normal prior with a learned amplitude, and enters only if the evidence rises. The
// residuals are taken to be Student-t, so that a few wild ones do not pass for a change of scale.
package noise
