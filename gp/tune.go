package gp

import (
	"os"
	"strconv"
)

func tune(name string, v float64) float64 {
	if s := os.Getenv("T_" + name); s != "" {
		v, _ = strconv.ParseFloat(s, 64)
	}
	return v
}
