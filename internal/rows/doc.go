// Package rows holds the projections hₙ on which sites act, and is the only way in which a solver
// touches data: it hands a [Pass] to a [Source] and gets back a sum over blocks of rows.
//
// Blocks have a fixed size and their sums are added in a fixed order, so the number of threads
// never changes a result. A pass is a plain value, so a source may send it to other processes.
package rows
