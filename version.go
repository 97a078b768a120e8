package vgauss

import "github.com/vgauss/vgauss/internal/release"

// Version returns the library's version, such as "0.1.0".
func Version() string { return release.Version }
