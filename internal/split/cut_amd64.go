package split

import "golang.org/x/sys/cpu"

// cutBlocks is cut for the text's whole blocks of 64 bytes, with vectors. It
// returns how many bytes it has done, and the cells that end in them.
func cutBlocks(cells []Cell, text []byte, d Dialect) (done, n int) {
	if !cpu.X86.HasPOPCNT {
		return 0, 0
	}
	return cutVectors(cells, text, d.Delimiter, d.Newline)
}

//go:noescape
func cutVectors(cells []Cell, text []byte, delimiter, newline byte) (done, n int)
