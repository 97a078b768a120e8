// Package release holds the version of this source. The Python package and the archives take theirs from it.
package release

// Version is that of the library, the binary and the Python package.
const Version = "0.1.0"
