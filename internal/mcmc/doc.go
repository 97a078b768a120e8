// Package mcmc samples a posterior of coefficients w and hyperparameters θ that a Gaussian fit has whitened:
// w = m(θ) + R(θ)·z, where z is nearly standard normal whatever θ is. So θ moves as if w were integrated out, and there
// is no funnel. Each iteration is one Hamiltonian trajectory in z, and a few Metropolis steps in θ.
//
// Chains run in teams, which step together so that their gradients are matrix products. Teams are seeded and meet only
// between rounds, so the draws are the same on any number of threads.
package mcmc
