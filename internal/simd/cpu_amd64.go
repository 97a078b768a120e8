//go:build !purego

package simd

import "golang.org/x/sys/cpu"

// supported lists the implementations that this processor runs, best first.
// GODEBUG=cpu.avx512f=off or cpu.avx2=off shortens it.
func supported() []implementation {
	switch x86 := &cpu.X86; {
	case !x86.HasAVX2 || !x86.HasFMA:
		return []implementation{plain}
	case x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL && x86.HasBMI2:
		return []implementation{avx512, avx2, plain}
	}
	return []implementation{avx2, plain}
}

// slowSubnormals has deep tiles treat subnormal numbers as zero. The factors of a kernel matrix are full of them, and
// each costs an Intel processor over a hundred cycles; AMD's lose more by switching modes than they gain.
var slowSubnormals = isIntel()

func isIntel() bool
