package tuple

import (
	"context"
	"errors"
)

// ErrEmptyRow is the reason of a RowError for a row with nothing in any cell. A
// replay counts such a row as skipped and carries on.
var ErrEmptyRow = errors.New("the row is empty")

// A Source is a table that can be read from its start: files, a query, a generator.
type Source interface {
	Schema() Schema
	// Open starts a pass over the rows, with symbols coded in the given table.
	// Every pass gives the same rows. Cancelling ctx ends a Read that waits.
	Open(ctx context.Context, symbols *Symbols) (Reader, error)
}

// A Reader is one pass over a Source.
type Reader interface {
	// Read replaces the rows of b, a batch of the source's schema, with the next
	// ones: at least one, with a Clock of any value for each. It may swap b's
	// slices for its own. At the end it returns io.EOF.
	//
	// Rows and an error never come together. A *RowError, returned as it is,
	// stands for exactly one bad row, in its place among the others, and reading
	// may go on after it. Any other error ends the pass.
	Read(b *Batch) error
	Close() error
}
