// Package dense is the dense linear algebra: products, triangular solves, Cholesky factors and inverses.
//
// A [Matrix] is a view in either layout, so a transposed operand is written a.T(), and a triangular one Lower(l) or
// Lower(l).T(). The operations are methods of [Ops]: use [Serial] inside a parallel loop and [On] outside one.
// Symmetric matrices live in their lower triangle. Mismatched shapes panic.
//
// Everything of cubic cost reduces, by recursion, to one blocked product (product.go) over the register tile of
// internal/simd. Results have the same bits for any number of threads, and serial calls allocate nothing once warm.
package dense
