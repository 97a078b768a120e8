// Package design chooses which rows to measure next.
//
// Measuring a row teaches the mutual information between its observation and its latent value;
// under Gaussian noise of variance ν² that is ½·log(1 + s²/ν²). A batch is chosen greedily. Each pick
// shrinks the posterior by the Gaussian observation that teaches as much, without moving its mean,
// so that later picks avoid what earlier ones have covered. To find the best row rather than the best
// model, rows are ranked by the expected improvement of their latent value instead.
package design
