package diagnose

import "math/rand/v2"

// PIT is the randomised probability integral transform of an observation, given
// the predicted probabilities of a value below it and at most it. It is uniform
// on (0, 1) when the predictions are calibrated, even for counts. The random part
// depends on the seed and the row alone, not on the order of calls.
func PIT(below, atMost float64, seed uint64, row int) float64 {
	source := rand.NewPCG(seed, uint64(row))
	uniform := (float64(source.Uint64()>>12) + 0.5) / (1 << 52)
	return below + uniform*(atMost-below)
}
