package output

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

const (
	// overlapTuples is the smallest client buffer that is worth handing to another goroutine.
	overlapTuples = 256
	// A client buffer is written early when it reaches either size, which bounds memory.
	mostTuples = 1 << 16
	mostBytes  = 2 << 20
	// Spreading costs a copy of each row. That pays when rows come in long runs, or cores are to spare.
	spreadRun    = 64
	spreadCores  = 4
	spreadTables = 16
	mostEncoders = 8
)

// A chunk is one filling of the client buffer, and goes out in one write. It
// holds either text or, when encoding is spread, copies of the rows to encode.
type chunk struct {
	text    []byte
	tuples  int
	spread  bool
	size    int            // of the text, or about that of the copies
	copies  []*tuple.Batch // by table
	runs    []run
	encoder *encoder       // for the copies
	encoded sync.WaitGroup // done when text is complete
}

// A run is some neighbouring rows of one table's copies.
type run struct{ table, rows int }

// A clientBuffer gathers tuples into chunks and writes them in order.
//
// A chunk that fills up is passed to a goroutine that does the writing, so the
// system call and any compression overlap with the next chunk. There are only a
// few chunks: when the consumer is slow, none is free and the feed waits. flush
// writes the last, partial chunk itself, so a paced feed wakes no other goroutine.
type clientBuffer struct {
	layouts    []layout
	write      func([]byte) error
	limit      int
	spreadFrom int // a chunk whose first run has so many rows is encoded on another core
	encoder    encoder
	current    *chunk

	queue, free chan *chunk
	writing     sync.WaitGroup // counts the chunks in the queue
	failure     atomic.Pointer[error]

	rows  atomic.Int64
	bytes int64
}

func newClientBuffer(layouts []layout, s style, tuples int, write func([]byte) error) *clientBuffer {
	q := &clientBuffer{layouts: layouts, write: write, limit: min(max(tuples, 1), mostTuples), encoder: encoder{printer: newPrinter(s)}, current: new(chunk)}
	switch cores := runtime.GOMAXPROCS(0); {
	case tuples < overlapTuples || len(layouts) > spreadTables || cores == 1:
		q.spreadFrom = math.MaxInt
	case cores < spreadCores:
		q.spreadFrom = spreadRun
	}
	return q
}

// add takes rows of a table.
func (q *clientBuffer) add(table int, b *tuple.Batch, lo, hi int) error {
	for lo < hi {
		c := q.current
		end := min(hi, lo+q.limit-c.tuples, lo+overlapTuples) // in steps, so that the size is looked at
		if c.tuples == 0 {
			c.spread = hi-lo >= q.spreadFrom
		}
		if c.spread {
			c.copyRows(table, b, lo, end)
		} else {
			c.text = q.encoder.appendRows(c.text, &q.layouts[table], b, lo, end)
			c.size = len(c.text)
		}
		if c.tuples, lo = c.tuples+end-lo, end; c.tuples == q.limit || c.size >= mostBytes {
			if err := q.handOver(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *chunk) copyRows(table int, b *tuple.Batch, lo, hi int) {
	for len(c.copies) <= table {
		c.copies = append(c.copies, nil)
	}
	if c.copies[table] == nil {
		c.copies[table] = emptyLike(b)
	}
	to := c.copies[table]
	for i := range to.Columns {
		dst, src := &to.Columns[i], &b.Columns[i]
		switch {
		case hi-lo > 4 || len(src.Nulls) > lo || len(src.Ends) > 0 || src.Symbols != dst.Symbols:
			before := len(dst.Text)
			dst.AppendRange(src, lo, hi)
			c.size += len(dst.Text) - before
		case src.Type == tuple.Double: // a merge hands over a row or two at a time
			for _, f := range src.Floats[lo:hi] { //nolint:staticcheck // a loop saves the call to memmove
				dst.Floats = append(dst.Floats, f)
			}
		default:
			for _, n := range src.Ints[lo:hi] { //nolint:staticcheck // a loop saves the call to memmove
				dst.Ints = append(dst.Ints, n)
			}
		}
	}
	to.Clock = append(to.Clock, b.Clock[lo:hi]...)
	c.size += (hi - lo) * len(to.Columns) * 8
	c.runs = append(c.runs, run{table, hi - lo})
}

// emptyLike returns a batch with no rows that shares b's symbols.
func emptyLike(b *tuple.Batch) *tuple.Batch {
	empty := &tuple.Batch{Schema: b.Schema, Columns: make([]tuple.Column, len(b.Columns))}
	for i, c := range b.Columns {
		empty.Columns[i] = tuple.Column{Type: c.Type, Symbols: c.Symbols}
	}
	return empty
}

// encode turns the copies into text.
func (c *chunk) encode(e *encoder, layouts []layout) {
	var next [spreadTables]int
	for _, r := range c.runs {
		c.text = e.appendRows(c.text, &layouts[r.table], c.copies[r.table], next[r.table], next[r.table]+r.rows)
		next[r.table] += r.rows
	}
	for _, b := range c.copies {
		if b != nil {
			b.Truncate(0)
		}
	}
	c.runs = c.runs[:0]
}

// handOver sends the current chunk on its way and takes an empty one.
func (q *clientBuffer) handOver() error {
	if q.limit < overlapTuples {
		return q.send(q.current)
	}
	if q.queue == nil {
		q.startWriter()
	}
	c := q.current
	if c.spread {
		if c.encoder == nil {
			c.encoder = &encoder{printer: newPrinter(q.encoder.style), origin: q.encoder.origin}
		}
		c.encoded.Go(func() { c.encode(c.encoder, q.layouts) })
	}
	q.writing.Add(1)
	q.queue <- c
	q.current = <-q.free
	return q.err()
}

func (q *clientBuffer) startWriter() {
	spare := min(mostEncoders, max(2, mostTuples/q.limit))
	queue := make(chan *chunk, spare+1)
	q.queue, q.free = queue, make(chan *chunk, spare+1)
	for range spare {
		q.free <- new(chunk)
	}
	go func() {
		for c := range queue {
			c.encoded.Wait()
			_ = q.send(c) // the failure is kept for the next hand-over or flush
			q.free <- c
			q.writing.Done()
		}
	}()
}

// send writes a chunk's text and empties the chunk. After a failure nothing more is written.
func (q *clientBuffer) send(c *chunk) error {
	err := q.err()
	if err == nil && len(c.text) > 0 {
		if err = q.write(c.text); err != nil {
			q.fail(err)
		} else {
			q.rows.Add(int64(c.tuples))
			q.bytes += int64(len(c.text))
		}
	}
	c.text, c.tuples, c.size = c.text[:0], 0, 0
	return err
}

func (q *clientBuffer) fail(err error) { q.failure.CompareAndSwap(nil, &err) }

func (q *clientBuffer) err() error {
	if err := q.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// flush returns when all that was added has been written.
func (q *clientBuffer) flush() error {
	if q.current.spread {
		q.current.encode(&q.encoder, q.layouts)
	}
	q.writing.Wait()
	return q.send(q.current)
}

// stop ends the writing goroutine. It follows a flush.
func (q *clientBuffer) stop() {
	if q.queue != nil {
		close(q.queue)
		q.queue = nil
	}
}
