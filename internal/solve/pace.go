package solve

// pace sets the length of a full step to what would have been best for the last one, after Barzilai and Borwein. The
// mean and the covariance each step as if the other stood still, so together they may overshoot or crawl.
type pace struct {
	length        float64
	predictedGain float64 // of a step of length 1 from the accepted state
	taken         float64 // the length last tried
}

const shortestPace, longestPace = 0.4, 2.5

// stretch returns the length that a step stands for.
func (p *pace) stretch(step float64, free bool) float64 {
	if p.taken = step; free {
		p.taken *= p.length
	}
	return p.taken
}

// learn fits the parabola 2·predicted gain·t − c·t² to the gain of the step taken, and keeps its peak.
func (p *pace) learn(gain float64) {
	t := p.taken
	if t == 0 || !(p.predictedGain > 1e-9) {
		p.length = 1
		return
	}
	p.length = longestPace
	if bend := 2*p.predictedGain*t - gain; bend > 0 {
		p.length = min(max(p.predictedGain*t*t/bend, shortestPace), longestPace)
	}
}
