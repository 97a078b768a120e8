//go:build !amd64 || purego

package simd

func supported() []implementation { return []implementation{plain} }
