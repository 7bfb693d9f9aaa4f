//go:build !amd64

package split

func cutBlocks([]Cell, []byte, Dialect) (done, n int) { return 0, 0 }
