// Package process fits Gaussian processes, exact, sparse or by nearest neighbours, under any likelihood,
// with no starting values to choose.
//
// The hyperparameters are the kernel's, the likelihood's and a constant mean; a sparse fit also
// places its inducing inputs. Six solvers give the evidence, a bound on it or an estimate, with its gradient:
//
//	             Gaussian noise        any other site
//	exact        regression            latent
//	sparse       collapsed             variational
//	neighbours   neighbourRegression   neighbourLatent
//
// The exact ones factorise a matrix, or run a recursion along one input (recursive.go, long.go).
// Each is a [hyper.Objective] (objective.go), under the priors of prior.go. A fit has four stages.
// A pilot regression on a few hundred rows tries several starts (pilot.go). Kernels, seasons and warps
// are compared on it (structure.go, series.go, transform.go), and again among near rows where there are
// many (scout.go). The best is carried to larger and
// larger samples, so that few evaluations see all rows (fit.go, joint.go). And the posterior about
// the mode becomes a mixture (integrate.go). The sparse solvers touch the rows only through passes,
// and size.go says what each way costs.
package process
