// Package simd holds the vector kernels: element-wise functions, sums, copies, and the register tile on which
// internal/dense builds every matrix product.
//
// The destination comes first and sets the length; a shorter input panics. An element-wise destination may be one of
// its inputs, but must not overlap one otherwise. Nothing allocates. An element's result does not depend on its place
// in the slice, nor a sum on the slice's address.
//
// Each kernel has a plain Go twin, named with the suffix Go, which is its specification and runs under the purego
// build tag and on processors without assembly. The assembly is written by the generator in _asm.
package simd
