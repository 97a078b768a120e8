// Package krylov solves systems and eigenproblems for a symmetric matrix that is known only by its products: conjugate
// gradients, the Lanczos iteration and a block eigensolver.
//
// Every method improves on where it starts, so it may be warm-started and stopped early. Sums are taken over fixed
// chunks, so the number of threads changes no result.
package krylov
