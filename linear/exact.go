package linear

// IsExact reports whether the posterior at the reported hyperparameters is Gaussian, so that
// nothing was approximated.
func (p *Posterior) IsExact() bool { return p.isExactlyGaussian() }
