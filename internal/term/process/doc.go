// Package process fits Gaussian processes, exact or sparse, under any likelihood, with no starting
// values to choose.
//
// A fit maximises a bound on the evidence over the hyperparameters: the kernel's, the
// likelihood's, a constant mean and, if it is sparse, the inducing inputs. Four solvers give that
// bound with its gradient:
//
//	         Gaussian noise   any other site
//	exact    regression       latent
//	sparse   collapsed        variational
//
// The search starts on a few hundred rows, where trying several starts costs little, and carries
// the best to larger and larger samples, so that few evaluations see all rows. The sparse solvers
// touch the rows only through passes.
package process
