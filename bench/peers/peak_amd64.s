#include "textflag.h"

#define THREE(x, a, b, c) VFMADD231PS x, x, a; VFMADD231PS x, x, b; VFMADD231PS x, x, c

// func fuseOnly(rounds, lanes int)
TEXT ·fuseOnly(SB), NOSPLIT, $0-16
	MOVQ rounds+0(FP), AX
	VZEROALL
	CMPQ lanes+8(FP), $16
	JEQ  wide

narrow:
	THREE(Y12, Y0, Y1, Y2)
	THREE(Y12, Y3, Y4, Y5)
	THREE(Y12, Y6, Y7, Y8)
	THREE(Y12, Y9, Y10, Y11)
	DECQ AX
	JNE  narrow
	VZEROUPPER
	RET

wide:
	THREE(Z12, Z0, Z1, Z2)
	THREE(Z12, Z3, Z4, Z5)
	THREE(Z12, Z6, Z7, Z8)
	THREE(Z12, Z9, Z10, Z11)
	DECQ AX
	JNE  wide
	VZEROUPPER
	RET
