package site

type hazard struct{ density }

func (h *hazard) logCumulative(t float64) float64 { return t }
