// Package diagnose turns a model's predictions into numbers that say how far to
// trust it: scores on held-out rows ([Scorer]), leave-one-out sums and their
// paired differences ([LeaveOneOut], [Difference]), Pareto-smoothed importance
// sampling ([SmoothImportance]) and the probability integral transform ([PIT]).
//
// It knows nothing of models. Weights are frequencies: weight 2 is a repeated
// row. A result that is undefined, or that the input did not supply, is NaN.
package diagnose
