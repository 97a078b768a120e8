// Package covar holds the forms that a Gaussian posterior's covariance may take.
//
// With the sites held fixed, the bound depends on the covariance S through log det S − tr(A·S). A [Form] is a family of
// matrices that knows its best member for a given [Precision] A, which may be [Dense] or, for any number of coefficients,
// [Implicit]. Every member is a valid covariance, so a search that is stopped early still gives a strict bound.
//
// With S = CᵀC for a triangular C, and d coefficients:
//
//	Full       any S
//	Diagonal   C diagonal
//	Banded     k entries in each row of C
//	Sparse     each coefficient's k strongest couplings
//	Mask       any pattern on C
//	Chevron    k full rows of C, and the rest diagonal
//	Subspace   any S on k directions, and one variance on the others
//	Factor     rank k plus a diagonal
//
// [Parse] reads a form from its flag, and [Choose] settles [Auto] and refuses a problem that is too large.
package covar
