//go:build !unix

package read

func mapSlab(cells int) ([]float64, error) { return make([]float64, cells), nil }

func unmapSlab([]float64) {}
