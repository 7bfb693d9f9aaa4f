package decimal

import (
	"encoding/binary"
	"math/bits"
)

// Room is the size of the space that PutInt and PutFloat print into. They store
// whole words, so they may overwrite any of it beyond the length they return.
const Room = 32

const zeros = 0x3030303030303030

// digits spreads n, which is below 1e8, over the bytes of a word: one digit in
// each, the most significant in the lowest. Each step halves all groups at once,
// dividing by multiplication, so no branch depends on the number's length.
func digits(n uint64) uint64 {
	v := n/10000 | n%10000<<32
	high := v * 10486 >> 20 & 0x0000007f0000007f
	v = high | (v-100*high)<<16
	high = v * 103 >> 10 & 0x000f000f000f000f
	return high | (v-10*high)<<8
}

// PutInt prints what AppendInt does, and returns its length.
func PutInt(dst *[Room]byte, n int64) int {
	if uint64(n) >= 1e8 {
		return len(AppendInt(dst[:0], n))
	}
	v := digits(uint64(n))
	skip := bits.TrailingZeros64(v|1<<56) & 56
	binary.LittleEndian.PutUint64(dst[:], (v|zeros)>>skip)
	return 8 - skip/8
}

// PutFloat prints what AppendFloat does, and returns its length.
func PutFloat(dst *[Room]byte, f float64) int {
	if !(f > 0 && f < 999_999) {
		return len(AppendFloat(dst[:0], f))
	}
	cents := int64(float64(f*100) + 0.5)
	if float64(cents)/100 != f {
		return len(AppendFloat(dst[:0], f))
	}
	v := digits(uint64(cents))
	skip := bits.TrailingZeros64(v|1<<40) & 56
	whole := (6 - skip/8) & 7
	binary.LittleEndian.PutUint64(dst[:], (v|zeros)>>skip)
	binary.LittleEndian.PutUint32(dst[whole:], uint32((v|zeros)>>48<<8|'.'))
	return whole + (bits.Len64(v>>48<<8)+7)/8 // the point and the digits up to the last that is not 0
}
