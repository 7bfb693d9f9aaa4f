#include "textflag.h"

// SPREAD fills a vector with the byte in AX.
#define SPREAD(vector) \
	IMULL  $0x01010101, AX \
	MOVQ   AX, vector      \
	PSHUFD $0, vector, vector

// FIND sets in DX a bit for each separator among the 16 bytes at an offset of the block.
#define FIND(offset) \
	MOVOU    offset(SI)(CX*1), X2 \
	MOVO     X2, X3               \
	PCMPEQB  X0, X2               \
	PCMPEQB  X1, X3               \
	POR      X3, X2               \
	PMOVMSKB X2, AX               \
	SHLQ     $offset, AX          \
	ORQ      AX, DX

// CUT takes the lowest bit off DX, and stores the End of one cell and the Start of the next.
#define CUT(offset) \
	TZCNTQ DX, AX          \
	ADDL   CX, AX          \
	MOVL   AX, offset(R10) \
	INCL   AX              \
	MOVL   AX, offset+4(R10) \
	LEAQ   -1(DX), AX      \
	ANDQ   AX, DX

// func cutVectors(cells []Cell, text []byte, delimiter, newline byte) (done, n int)
//
// It cuts eight cells at a time, however many separators are left, so that no branch
// depends on their number. The next block overwrites those that were too many.
TEXT ·cutVectors(SB), NOSPLIT, $0-72
	MOVQ    cells_base+0(FP), DI
	MOVQ    cells_len+8(FP), R8
	MOVQ    text_base+24(FP), SI
	MOVQ    text_len+32(FP), R9
	MOVBLZX delimiter+48(FP), AX
	SPREAD(X0)
	MOVBLZX newline+49(FP), AX
	SPREAD(X1)
	SUBQ    $65, R8              // a block can write so many cells
	SUBQ    $64, R9
	XORL    CX, CX               // bytes done
	XORL    BX, BX               // cells done

block:
	CMPQ    CX, R9
	JGT     end
	CMPQ    BX, R8
	JGT     end
	XORL    DX, DX
	FIND(0)
	FIND(16)
	FIND(32)
	FIND(48)
	LEAQ    4(DI)(BX*8), R10
	POPCNTQ DX, AX
	ADDQ    AX, BX

eight:
	CUT(0)
	CUT(8)
	CUT(16)
	CUT(24)
	CUT(32)
	CUT(40)
	CUT(48)
	CUT(56)
	LEAQ 64(R10), R10
	JNZ  eight
	ADDQ $64, CX
	JMP  block

end:
	MOVQ CX, done+56(FP)
	MOVQ BX, n+64(FP)
	RET
