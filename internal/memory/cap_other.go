//go:build !linux

package memory

import "math"

func imposed() float64 { return math.Inf(1) }
