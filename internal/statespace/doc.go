// Package statespace computes with Gaussian processes along one input in time linear in the rows, without approximation.
//
// A kernel that is a sum of products of a Matérn, a periodic and a linear factor is that of f(t) = h(t)ᵀ·x(t), where the
// state x is a Markov process (Hartikainen and Särkkä 2010; Solin and Särkkä 2014). Here the sines and cosines of a
// periodic factor are in h, not in the transition, which is then diagonal but for the few states of a smooth Matérn.
// So a row costs d² for d states, where a general Kalman filter takes d³.
//
// Each row has a Gaussian site exp(νf − λf²/2), whose λ may be zero or negative. A [Factor] is the Kalman filter over
// them, and stands for the Cholesky factor of K + Λ⁻¹. It keeps d numbers a row, and no matrices: the gradient takes a
// pass backwards and a second one forwards (gradient.go). A [Posterior] keeps the two recursions at every few rows, from
// which it predicts at any time.
package statespace
