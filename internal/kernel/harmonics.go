package kernel

import "math"

// IsCustom reports whether the term is a function of the user's.
func (t *Term) IsCustom() bool { return t.custom != nil }

// IsPeriodic reports whether the term repeats. Its second argument then sets its shape, and its third is the period.
func (t *Term) IsPeriodic() bool { return t.Family == "periodic" || t.Family == "seasonal" }

// Harmonics returns the cosine series of a periodic term of one column: each harmonic's share of the variance, from the
// constant on, and the slope of that share's logarithm in the logarithm of the length-scale. The series ends where the rest
// is rounding. It is nil if that takes more than so many harmonics.
func (k *Kernel) Harmonics(t *Term, most int) (shares, slopes []float64) {
	if t.Family == "seasonal" {
		return seasonalShares(k.Parameters, t, 0)
	}
	// With z = 1/lengthscale², exp(z·cos δ − z) = e⁻ᶻ·(I₀(z) + 2·Σ Iⱼ(z)·cos jδ).
	const negligible = 1e-13
	z := math.Exp(-2 * k.Parameters[t.Slots[1][0]].Value)
	if 7*math.Sqrt(z) > float64(most) {
		return nil, nil
	}
	ratios := make([]float64, int(10*math.Sqrt(z))+20) // Iⱼ₊₁/Iⱼ, by its continued fraction
	for j := len(ratios) - 2; j >= 0; j-- {
		ratios[j] = z / (2*float64(j+1) + z*ratios[j+1])
	}
	total := 0.0
	for j, share := 0, 1.0; share > negligible*total; j++ {
		shares, slopes, total = append(shares, share), append(slopes, -2*(z*ratios[j]+float64(j)-z)), total+share
		share *= ratios[j]
		if j == 0 {
			share *= 2
		}
	}
	for j := range shares {
		shares[j] /= total
	}
	return shares, slopes
}
