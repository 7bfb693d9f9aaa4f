package tuple

// A Sink takes the rows of one table: an output, or an engine.
type Sink interface {
	// Write takes the rows of b from lo up to hi. It must not change b or keep
	// it, and what it does must not depend on how rows are split into calls.
	Write(b *Batch, lo, hi int) error
}

// SinkFunc makes a function a Sink.
type SinkFunc func(b *Batch, lo, hi int) error

// Write calls f.
func (f SinkFunc) Write(b *Batch, lo, hi int) error { return f(b, lo, hi) }

// Write makes a batch a Sink that keeps a copy of all that it is given.
func (b *Batch) Write(from *Batch, lo, hi int) error {
	b.AppendRange(from, lo, hi)
	return nil
}

// Tee returns a Sink that hands rows to each of the sinks in turn. If what they
// write comes together again further on, wrap it in RowByRow.
func Tee(sinks ...Sink) Sink {
	if len(sinks) == 1 {
		return sinks[0]
	}
	return SinkFunc(func(b *Batch, lo, hi int) error {
		for _, sink := range sinks {
			if err := sink.Write(b, lo, hi); err != nil {
				return err
			}
		}
		return nil
	})
}

// RowByRow returns a Sink that hands over one row at a time, so that a result
// comes right after the row that triggered it.
func RowByRow(sink Sink) Sink {
	return SinkFunc(func(b *Batch, lo, hi int) error {
		for row := lo; row < hi; row++ {
			if err := sink.Write(b, row, row+1); err != nil {
				return err
			}
		}
		return nil
	})
}
