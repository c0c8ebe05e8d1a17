#include "textflag.h"

#define THREE(a, b, c) VFMLA V12.S4, V12.S4, a; VFMLA V12.S4, V12.S4, b; VFMLA V12.S4, V12.S4, c

// func fuseOnly(rounds, lanes int)
TEXT ·fuseOnly(SB), NOSPLIT, $0-16
	MOVD  rounds+0(FP), R0
	VMOVI $0, V12.B16

round:
	THREE(V0.S4, V1.S4, V2.S4)
	THREE(V3.S4, V4.S4, V5.S4)
	THREE(V6.S4, V7.S4, V8.S4)
	THREE(V9.S4, V10.S4, V11.S4)
	SUBS $1, R0
	BNE  round
	RET
