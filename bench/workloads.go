package main

// A workload is one section of the page. Its function measures both sides and adds rows to the trial.
type workload struct {
	name, title, about string
	run                func(*trial)
}

var workloads = []workload{
	{"agreement", "Agreement with R", "Textbook analyses with lme4, glmmTMB, mgcv, survival and others. One agrees if its means are within 0.3 of R's standard errors (up to 0.6 for a few), its deviations from 0.85 to 1.25 times R's (1.6 where uncertain scales widen them), and each scale's interval holds R's value. Where R's intervals are the model's own, so are ours.", agreement},
	{"logistic", "Logistic regression", "a9a, 32,561 × 123, with the prior N(0, I) and a full covariance.", logistic},
	{"dense", "Dense logistic regression", "Generated, 200,000 × 200, with the prior N(0, I) and a full covariance.", denseLogistic},
	{"news20", "Text classification", "news20, 11,314 × 30,815 and sparse, with the prior N(0, 9I).", news20},
	{"groups", "Group effects", "Generated: 100,000 binary outcomes in 5,000 groups.", groups},
	{"crossed", "Crossed groups", "One input, and an intercept for each level of two factors. GPBoost has its default settings, which are iterative. † The factor would be nearly dense, so the covariance is constrained.", crossed},
	{"smooths", "Smooths", "Generated: 1,000,000 binary rows, three curves and an idle input. Each side has its default basis: 20 columns a curve here, and 10 in mgcv.", smooths},
	{"zeros", "Excess zeros", "Generated: 100,000 zero-inflated negative binomial counts in 2,000 groups.", zeros},
	{"survival", "Survival", "Generated: 200,000 censored times and 20 inputs.", survival},
	{"correction", "The correction", "Logistic models whose posteriors are far from Gaussian, with the same priors on both sides. Ours is the whole default fit, the best of three: by quadrature for the groups, and by sampling for the last. It ends at least as precise as 1,000 effective draws of every coefficient and scale. A peer runs a chain on each core: its time is that of 500 iterations of warm-up, and of its sampling scaled to 1,000 effective draws. One row times ours in that way too: in a running process, from the table to the last draw, without the mixture that is then matched to them. It and NumPyro's time on that job are medians over 21 seeds.", correction},
	{"exact-gp", "Exact GP", "The first 2,000 rows of kin40k. Peers run L-BFGS to convergence, or for 30 s. vgauss has `--hyperparameters optimize --transform none`, and each side is timed to within 0.02 nats of that peer's final objective.", exactGP},
	{"sparse-gp", "Sparse GP", "10,000 rows of kin40k and 256 learned inducing inputs, timed as the exact GP is. Peers run 200 iterations of L-BFGS, or for 30 s.", sparseGP},
	{"robust-gp", "Robust GP", "404 rows of Boston housing and Student-t noise with 3 degrees of freedom, timed as the exact GP is. Peers stop at a bound of −100.8, or after 30 s.", robustGP},
	{"demand", "A forecast", "10,000 half-hours of electricity demand, and the next week, with default settings.", demand},
	{"satellite", "Satellite temperatures", "105,569 pixels, and 42,740 under clouds to predict (Heaton et al. 2019). Ours is the default GP. GPBoost has Vecchia's approximation with 20 neighbours, an exponential kernel and a linear mean.", satellite},
	{"fields", "Binary and count fields", "Generated: 20,000 points of a rough surface. Ours is the default GP. GPBoost has Vecchia's approximation with 20 neighbours, an exponential kernel and its default iterative solver.", latentFields},
	{"vdmgp", "VDMGP", "pumadyn32nm, 7,168 × 32. No package has this model.", vdmgp},
	{"sensing", "Compressed sensing", "The sparse linear model with Laplace sites. Each side is timed to within 0.001 nats of the optimum, the default tolerance, and the update starts both from the same posterior.", compressedSensing},
	{"scale-linear", "Scaling: linear models", "Generated data and default settings: time and peak memory.", scaleLinear},
	{"scale-gp", "Scaling: sparse GP", "Generated data and 256 inducing inputs: time and peak memory.", scaleGP},
	{"scale-series", "Scaling: a series", "A generated level that forgets in 50 steps, with noise. Every fit is exact.", scaleSeries},
	{"scale-field", "Scaling: a rough field", "Generated: a rough surface with noise of a tenth of its deviation, and the default GP. Time, error from the surface, and peak memory.", scaleField},
	{"scale-vdmgp", "Scaling: VDMGP", "Generated data and default settings: time and peak memory.", scaleVDMGP},
	{"serving", "Start-up and serving", "A linear model of 100 generated rows and 10 inputs.", serving},
	{"python", "Python", "A frame or a sparse matrix, and the best of several calls in one process.", pythonPackage},
	{"dask", "Dask", "Generated rows in eight partitions, and a one-thread worker process for each core.", daskCluster},
	{"features", "Every feature", "Generated data with ten inputs and default settings. Each cell is for 100 rows / 100,000 rows; the larger size of a model marked † is 1,000 rows, and that of xlsx 10,000. Commands other than `fit` are timed as whole processes. Most peers give a point estimate; where there is none, the row stands against a simpler feature of vgauss.", features},
	{"read", "Reading CSV", "Generated numbers, 500,000 × 20, from the page cache.", reading},
	{"algebra", "Linear algebra", "Square matrices.", algebra},
}
