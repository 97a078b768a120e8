//go:build !purego

#include "textflag.h"

// func isIntel() bool
TEXT ·isIntel(SB), NOSPLIT, $0-1
	XORL  AX, AX
	CPUID
	CMPL  BX, $0x756e6547 // "Genu", of "GenuineIntel"
	SETEQ ret+0(FP)
	RET
