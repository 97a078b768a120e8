package site

// families lists every built-in site.
var families = []*family{
	gaussianFamily,
	logisticFamily,
	probitFamily,
	cloglogFamily,
	betaBinomialFamily,
	studentFamily,
	cauchyFamily,
	laplaceFamily,
	quantileFamily,
	poissonFamily,
	negativeBinomialFamily,
	zeroInflatedPoissonFamily,
	zeroInflatedNegativeBinomialFamily,
	hurdlePoissonFamily,
	hurdleNegativeBinomialFamily,
	gammaFamily,
	logNormalFamily,
	weibullFamily,
	logLogisticFamily,
	coxFamily,
	tweedieFamily,
	hurdleGammaFamily,
	hurdleLogNormalFamily,
	betaFamily,
	ordinalFamily,
	softmaxFamily,
}

// Names lists the sites that Parse knows.
func Names() []string {
	names := make([]string, len(families))
	for i, f := range families {
		names[i] = f.name
	}
	return names
}

func familyNamed(name string) *family {
	for _, f := range families {
		if f.name == name {
			return f
		}
	}
	return nil
}
