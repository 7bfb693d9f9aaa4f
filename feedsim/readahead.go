package feedsim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/limits"
)

// An item is what a stream's readAhead hands to the replay: rows, one bad row,
// the end of a lap, or a failure.
type item struct {
	rows   *tuple.Batch // with offsets from the lap's first pace value in Clock
	fault  *tuple.RowError
	lapEnd bool
	err    error

	tally tally // of the lap, up to and including this item
	mark  *mark // the latest before this item, if the source can seek
}

// A tally is how far a lap has come.
type tally struct {
	lapState
	read, filtered int64
	events         int64 // rows and faults handed over
}

// A mark is a place in a lap that the source can seek to.
type mark struct {
	source []byte
	tally  tally
}

// What a source and its readers may offer beyond tuple.Source and tuple.Reader.
type (
	filterer interface{ Filtered() int64 }
	// Mark returns the position of the next Read, or nil if there is no seeking to it.
	marker interface{ Mark() []byte }
	seeker interface {
		OpenAt(ctx context.Context, symbols *tuple.Symbols, mark []byte) (tuple.Reader, error)
	}
)

// A readAhead reads one stream on its own goroutine, gives each row its offset,
// and keeps the stream's share of the tuple buffer full.
type readAhead struct {
	stream   *Stream
	source   tuple.Source
	symbols  *tuple.Symbols
	schedule schedule
	marking  bool

	items chan *item
	spent chan *item // given back by the replay
	full  chan struct{}
	fill  sync.Once
	share int // tuples
	ahead int // tuples handed over and not yet given back
	spare []*tuple.Batch

	tally tally
	mark  *mark
	skip  int64   // events that the replay had taken before it resumed
	held  []*item // until the first pace value is known
}

// run reads the laps from the given one on. The first starts at from, if that is not nil.
func (r *readAhead) run(ctx context.Context, lap int, from *mark) {
	defer r.filled()
	for ; r.stream.Laps == Forever || lap < max(r.stream.Laps, 1); lap++ {
		err := r.readLap(ctx, from)
		if err == nil && r.skip > r.tally.events {
			err = fmt.Errorf("stream %q has fewer rows than when the checkpoint was saved", r.stream.Name)
		}
		if r.hand(ctx, &item{lapEnd: err == nil, err: err}) != nil || err != nil {
			return
		}
		from, r.skip = nil, 0
	}
}

func (r *readAhead) filled() { r.fill.Do(func() { close(r.full) }) }

// mostSymbols holds for every kind of source. Tests lower it.
var mostSymbols = limits.Symbols

func (r *readAhead) readLap(ctx context.Context, from *mark) (err error) {
	var reader tuple.Reader
	r.tally, r.mark = tally{}, from
	if source, seeks := r.source.(seeker); seeks && from != nil {
		r.tally = from.tally
		reader, err = source.OpenAt(ctx, r.symbols, from.source)
	} else {
		reader, err = r.source.Open(ctx, r.symbols)
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, reader.Close()) }()
	r.schedule.lapState = r.tally.lapState
	for filtered := int64(0); r.stream.LapTuples == 0 || r.schedule.kept < r.stream.LapTuples; {
		if m, ok := reader.(marker); ok && r.marking && len(r.held) == 0 {
			if position := m.Mark(); position != nil {
				r.tally.lapState = r.schedule.lapState
				r.mark = &mark{position, r.tally}
			}
		}
		b, err := r.batch(ctx)
		if err != nil {
			return err
		}
		err = reader.Read(b)
		if f, ok := reader.(filterer); ok {
			more := f.Filtered() - filtered
			filtered, r.tally.filtered, r.tally.read = filtered+more, r.tally.filtered+more, r.tally.read+more
		}
		if err == nil && r.symbols.Len() > mostSymbols && slices.ContainsFunc(b.Columns, func(c tuple.Column) bool { return c.Type == tuple.Symbol }) {
			return fmt.Errorf("stream %q: the run has more than %d distinct symbols: use the type string", r.stream.Name, mostSymbols)
		} else if err == nil {
			err = r.take(ctx, b)
		} else if r.spare = append(r.spare, b); errors.Is(err, io.EOF) {
			return nil
		} else if fault, bad := err.(*tuple.RowError); bad { //nolint:errorlint // a wrapped one ends the pass
			r.tally.read++
			err = r.hand(ctx, &item{fault: fault})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// batch returns a batch to read into, once the stream is below its share of the buffer.
func (r *readAhead) batch(ctx context.Context) (*tuple.Batch, error) {
	for len(r.spent) > 0 || r.ahead > r.share && len(r.items) > 0 {
		if len(r.spent) == 0 {
			r.filled()
		}
		select {
		case it := <-r.spent:
			r.reuse(it)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return r.spareBatch(), nil
}

func (r *readAhead) reuse(it *item) {
	r.ahead, r.spare = r.ahead-it.rows.Len(), append(r.spare, it.rows)
}

func (r *readAhead) spareBatch() *tuple.Batch {
	if len(r.spare) == 0 {
		return tuple.NewBatch(r.source.Schema(), r.symbols)
	}
	b := r.spare[len(r.spare)-1]
	r.spare = r.spare[:len(r.spare)-1]
	b.Truncate(0)
	return b
}

// take schedules a batch's rows and hands them over, without those that are dropped or bad.
func (r *readAhead) take(ctx context.Context, b *tuple.Batch) error {
	if most := r.stream.LapTuples - r.schedule.kept; r.stream.LapTuples > 0 && int64(b.Len()) > most {
		b.Truncate(int(most))
	}
	if r.schedule.column >= 0 {
		r.schedule.values(b)
	}
	var kept *tuple.Batch
	for row := 0; row < b.Len(); {
		stop, fault := r.schedule.stamp(b, row)
		if r.tally.read += int64(stop - row); row == 0 && stop == b.Len() {
			return r.hand(ctx, &item{rows: b})
		}
		if stop > row {
			if kept == nil {
				kept = r.spareBatch()
			}
			kept.AppendRange(b, row, stop)
		}
		if stop < b.Len() && fault == nil {
			r.tally.read++
		}
		if row = stop + 1; kept != nil && (fault != nil || row >= b.Len()) {
			if err := r.hand(ctx, &item{rows: kept}); err != nil {
				return err
			}
			kept = nil
		}
		if fault != nil {
			r.tally.read++
			if err := r.hand(ctx, &item{fault: fault}); err != nil {
				return err
			}
		}
	}
	r.spare = append(r.spare, b)
	return nil
}

// hand gives an item to the replay, less what it had taken before it resumed.
// The replay needs the first pace value before any row, so rows that come before
// that are held back.
func (r *readAhead) hand(ctx context.Context, it *item) error {
	before := r.tally.events
	if it.rows != nil {
		r.tally.events += int64(it.rows.Len())
	} else if it.fault != nil {
		r.tally.events++
	}
	if r.tally.events > before && r.tally.events <= r.skip {
		if it.rows != nil {
			r.spare = append(r.spare, it.rows)
		}
		return nil
	}
	if before < r.skip && it.rows != nil {
		whole := it.rows
		it.rows = r.spareBatch()
		it.rows.AppendRange(whole, int(r.skip-before), whole.Len())
	}
	r.tally.lapState = r.schedule.lapState
	it.tally, it.mark, r.held = r.tally, r.mark, append(r.held, it)
	if r.schedule.column >= 0 && !r.schedule.started && r.schedule.kept > 0 && !it.lapEnd && it.err == nil {
		if r.tally.events > limits.LeadingNulls {
			return fmt.Errorf("stream %q has no pace value in its first %d rows: check the pace's column", r.stream.Name, limits.LeadingNulls)
		}
		return nil
	}
	for _, it := range r.held {
		it.tally.started, it.tally.first = r.schedule.started, r.schedule.first
		if it.rows != nil {
			r.ahead += it.rows.Len()
		}
		for len(r.spent) > 0 {
			r.reuse(<-r.spent)
		}
		if len(r.items) == cap(r.items) {
			r.filled()
		}
		select {
		case r.items <- it:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	r.held = r.held[:0]
	return nil
}
