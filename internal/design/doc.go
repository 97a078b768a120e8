// Package design chooses which rows to measure next.
//
// To learn, a row is worth the fall that it should bring in the mean log loss of the other candidates. To find the best
// row, it is worth the expected improvement of its latent value. A batch is chosen greedily: each pick shrinks the
// posterior without moving its mean, so that later picks avoid what earlier ones have covered.
//
// [Select] chooses among given candidates, [Search] within a space, and [Trials] also fits the model.
package design
