// Package solve fits a Gaussian q(w) = N(m, S) to a Gaussian factor times one-dimensional sites
// on linear projections,
//
//	p(w) ∝ N(w | μ, Σ) ∏ₙ φₙ(hₙᵀw),
//
// by maximising the lower bound B = H[q] + E log N(w | μ, Σ) + Σₙ E log φₙ on the log evidence, or by
// one of three other methods. [Fit] works on the coefficients w, and [Latent] on the function
// values of a Gaussian process.
//
// At the marginals of q each site gives a slope a and a curvature λ, and so a target precision
// A* = Σ⁻¹ + Hᵀ·diag(λ)·H. All methods share one damped iteration (iterate.go),
//
//	A ← A + ρ·(A* − A),   S ← the form's best member given A,   m ← m + ρ·A⁻¹·∂B/∂m,
//
// in which ρ is shortened until the bound rises. Where that is slow, the latest steps are mixed
// (mix.go). Package hyper searches and integrates over the hyperparameters, around warm-started iterations
// (objective.go). A system carries out the steps in the representation that suits a problem's shape,
// and choose.go picks it:
//
//   - primal holds A, dense or sparse, and sees the rows only through sums;
//   - dual and functionSpace hold a Gaussian site for each row, at a cost cubic in the rows;
//   - matrixFree, and classwise for a softmax, reach A only through products with the rows.
package solve
