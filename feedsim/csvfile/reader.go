package csvfile

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/tickreplay/tickreplay/feedsim/internal/decode"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/limits"
	"github.com/tickreplay/tickreplay/internal/split"
)

// A chunk starts small, so that the first row comes at once, and grows to what
// fits a core's cache. All open files together keep about readAhead bytes of text.
const (
	smallestChunk = 8 << 10
	largestChunk  = 192 << 10
	readAhead     = 6 << 20
)

// A reader reads files in turn.
//
// It cuts the text after a line ending and decodes the chunks on all cores. That
// bets that no quoted cell holds that line ending. If one does, its chunk ends in
// an open quote, and the next is decoded again with the unfinished row in front.
type reader struct {
	source     *Source
	ctx        context.Context
	symbols    *tuple.Symbols
	order      *decode.Order
	next, stop int      // the files still to open
	after      position // of what follows the current chunk

	in      *input
	binding *decode.Binding
	line    int64 // of in.pending
	size    int   // of the next chunk
	end     error // why no more chunks can be cut from in: io.EOF, or a failure

	queue, spare []*chunk
	current      *chunk
	unfinished   []byte
	unfinishedAt int64
}

type chunk struct {
	text  []byte
	line  int64
	end   position // of the text that follows
	final bool
	done  sync.WaitGroup

	decoder  *decode.Decoder
	piece    *decode.Piece
	rest     int // where an unfinished row starts
	restLine int64
}

func (s *Source) inTurn(ctx context.Context, symbols *tuple.Symbols, from, to int) *reader {
	return &reader{source: s, ctx: ctx, symbols: symbols, order: s.plan.NewOrder(), next: from, stop: to, after: position{file: from}}
}

// Read implements tuple.Reader.
func (r *reader) Read(b *tuple.Batch) error {
	for {
		if r.current != nil {
			if err := r.current.piece.Read(b); !errors.Is(err, io.EOF) {
				return err
			}
			r.spare, r.current = append(r.spare, r.current), nil
		}
		if err := r.nextChunk(); err != nil {
			return err
		}
	}
}

// nextChunk makes the next chunk current, or moves on to the next file.
func (r *reader) nextChunk() error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	if r.in == nil {
		return r.openNext()
	}
	share := readAhead / int(max(openFiles.Load(), 1))
	depth := min(2*runtime.GOMAXPROCS(0), share/largestChunk, r.size/r.source.smallest)
	for r.end == nil && (len(r.queue) == 0 || len(r.queue) < depth && !r.in.live) {
		c := r.cut()
		if r.size = max(r.source.smallest, min(2*r.size, r.source.largest, share)); c == nil {
			continue
		}
		if r.queue = append(r.queue, c); depth > 1 && !r.in.live {
			c.done.Go(func() { r.decode(c) })
		} else {
			r.decode(c)
		}
	}
	if len(r.queue) == 0 {
		if !errors.Is(r.end, io.EOF) {
			return r.end
		}
		return r.Close()
	}
	c := r.queue[0]
	r.queue = slices.Delete(r.queue, 0, 1)
	if c.done.Wait(); len(r.unfinished) > 0 {
		if len(r.unfinished) > limits.RecordBytes {
			return &layoutError{r.in.name, int(r.unfinishedAt), errLongRecord}
		}
		c.text, c.line = slices.Insert(c.text, 0, r.unfinished...), r.unfinishedAt
		r.decode(c)
	}
	r.unfinished, r.unfinishedAt = append(r.unfinished[:0], c.text[c.rest:]...), c.restLine
	if r.current, r.after = c, c.end; len(r.unfinished) > 0 {
		r.after.offset, r.after.line = c.end.offset-int64(len(r.unfinished)), r.unfinishedAt
	}
	r.order.Settle(c.piece)
	return nil
}

func (r *reader) openNext() error {
	if r.next == r.stop {
		r.spare = nil
		return io.EOF
	}
	file := r.next
	r.next++
	in, err := r.source.open(r.ctx, file)
	if err != nil {
		return err
	}
	r.in, r.line, r.size, r.end = in, in.layout.firstLine, r.source.smallest, nil
	if in.layout.Width == 0 {
		return r.Close()
	}
	if r.binding, err = r.source.bind(in, file); errors.Is(err, ErrNoHeader) {
		return err
	} else if err != nil {
		return &layoutError{in.name, max(in.layout.headerLine, 1), err}
	}
	if in.layout.sample = nil; r.after.file == file && r.after.line > 0 {
		r.line = r.after.line
		return r.source.skipTo(in, file, r.after.offset)
	}
	return nil
}

// cut reads on, and returns the whole lines that it then has, if any.
func (r *reader) cut() *chunk {
	if len(r.spare) == 0 {
		r.spare = append(r.spare, &chunk{piece: r.source.plan.NewPiece(r.symbols)})
	}
	c, in := r.spare[len(r.spare)-1], r.in
	newline := in.layout.dialect.Newline
	text := append(slices.Grow(c.text[:0], len(in.pending)+r.size), in.pending...)
	for want := len(text) + r.size; r.end == nil && len(text) < want; {
		if in.live && bytes.IndexByte(text, newline) >= 0 {
			break
		}
		var n int
		n, r.end = in.Read(text[len(text):want])
		text = text[:len(text)+n]
	}
	whole := bytes.LastIndexByte(text, newline) + 1
	switch c.final = errors.Is(r.end, io.EOF); {
	case c.final:
		whole = len(text)
	case r.end != nil:
		r.end = in.explain(r.end)
	case len(text)-whole > limits.RecordBytes:
		r.end = &layoutError{in.name, int(r.line), errLongRecord}
	}
	c.text, c.line, in.pending = text[:whole], r.line, append(in.pending[:0], text[whole:]...)
	if whole == 0 && !c.final {
		return nil
	}
	r.spare, r.line = r.spare[:len(r.spare)-1], r.line+int64(bytes.Count(c.text, []byte{newline}))
	in.offset += int64(whole)
	r.source.weigh(in, r.line-c.line, whole)
	if c.end = (position{r.next - 1, in.offset, r.line}); c.final {
		c.end = position{file: r.next}
	}
	return c
}

var rowsPool = sync.Pool{New: func() any { return new(split.Rows) }}

func (r *reader) decode(c *chunk) {
	if c.decoder == nil || c.decoder.Binding != r.binding {
		c.decoder = r.binding.NewDecoder()
	}
	rows, l := rowsPool.Get().(*split.Rows), &r.in.layout
	rows.Dialect, rows.Width, rows.Fewest = l.dialect, l.Width, l.fewest
	rows.Split(c.text, c.final)
	c.decoder.Decode(rows, c.line, c.piece)
	c.rest, c.restLine = rows.Rest, c.line+int64(rows.RestLine)
	rowsPool.Put(rows)
}

// Close closes the file that is being read.
func (r *reader) Close() error {
	for _, c := range r.queue {
		c.done.Wait()
	}
	in := r.in
	if r.in, r.queue = nil, nil; in == nil {
		return nil
	}
	return in.Close()
}
