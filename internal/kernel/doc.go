// Package kernel holds the covariance functions of Gaussian processes.
//
// A [Kernel] is read from the grammar of package spec, as in
//
//	se(year) + se(year) * periodic(year, period=1) + white
//
// Values given there are in the data's units and stay fixed; the others are left to be learned.
// A [Custom] kernel joins the grammar under its own name.
//
// Every kernel has two operations, both of one point against a [Panel] of points: it fills a row
// of K, and it maps a row of weights Q to the gradient of Σ Q∘K in its parameters and in the
// point. No matrix is ever built for a parameter. A new kernel is one type with those methods
// and one line in the table of families.
package kernel
