package vgauss

// release is the version of this source. The Python package and the archives take theirs from it.
const release = "0.1.0"

// Version returns the library's version, such as "0.1.0".
func Version() string { return release }
