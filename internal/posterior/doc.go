// Package posterior holds a fitted model of any kind, in the solver's units: a weighted mixture, over the
// hyperparameters, of Gaussian posteriors over a latent function. Prediction, leave-one-out, joint moments, draws,
// update and storage are written here once. A kind of model supplies only a [Conditional].
package posterior
