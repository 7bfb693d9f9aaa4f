package feedsim

import "testing"

// LowerSymbolLimit holds until the test ends.
func LowerSymbolLimit(t *testing.T, most int) {
	before := mostSymbols
	mostSymbols = most
	t.Cleanup(func() { mostSymbols = before })
}
