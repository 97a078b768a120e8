// Package vecchia approximates a Gaussian process by conditioning each point on a few near ones that come before it
// (Vecchia 1988; Guinness 2018; Katzfuss and Guinness 2021):
//
//	p(z) ≈ Π p(zᵢ | z at the parents of i).
//
// [Points] puts the inputs in order and finds neighbours, and a [Graph] lists the parents. Under Gaussian noise z is
// the target, and [Graph.Likelihood] is the evidence. Otherwise z is the function, and [Latent] conditions it on a
// Gaussian site at each point. A [Field] predicts from either. The small systems are solved [simd.Lanes] at a time.
package vecchia
