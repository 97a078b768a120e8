// Package vdmgp fits a Gaussian process on a linear projection of the inputs, with the projection
// integrated out (Titsias and Lázaro-Gredilla 2013), and that paper's baseline, SPGP-DR.
//
// The function is f(x) = σ·s(Wx), where s has the kernel exp(−‖u−u′‖²/2) and W is K × D. The
// posterior of W is a product of Gaussians N(μ, v), so a row's latent coordinate k is N(a, b) with
// a = Σⱼ μₖⱼxⱼ and b = Σⱼ vₖⱼxⱼ². The m inducing points Z lie in the latent space.
//
// From the bottom up: tile.go and pairs.go take the kernel's expectations over a few rows, and
// passes.go sums them over a source; bound.go and fitc.go turn the sums into an objective, which
// maximize.go maximises; search.go decides where to search from, with the directions of seeds.go and axes.go.
package vdmgp
