// Package output writes rows as CSV, JSON lines or StreamBase's text: to any
// io.Writer, to files (compressed, or one for each feed day) and to TCP sockets.
//
// The bytes depend only on the rows and the options, never on the size of the
// client buffer or the number of cores. A consumer that is slow makes Write wait;
// nothing is dropped.
package output

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/codec"
	"github.com/tickreplay/tickreplay/internal/setting"
)

// An Output writes the rows of one or more tables to one destination. Call
// Start or UnmarshalBinary, write to the sinks that Table returns, and Close.
// Only Rows and Sync may be called from other goroutines meanwhile.
type Output struct {
	tables []Table
	header []byte
	to     destination
	files  *files // the destination, if it is files
	buffer *clientBuffer
	keyed  *KeyedRows
	open   bool
}

// A destination takes the text of an output.
type destination interface {
	open() error
	write(text []byte) error
	close() error
}

var errNotOpen = errors.New("the output is not open: it was not started, or is closed")

// New returns an output to w, which Close leaves open. With a client buffer, w
// may be written from another goroutine at any time until Flush returns.
func New(w io.Writer, tables []Table, o Options) (*Output, error) {
	return build(plainWriter{w}, tables, o.withDefaults(""), nil)
}

// To returns an output to a destination, which is not touched until Start:
//
//	bars.csv                 a file; .gz and .zst are compressed
//	bars-%Y%m%d.csv          a file for each day of the feed clock
//	tcp://host:port          a connection to a consumer
//	tcp://host:port?listen   the first consumer that connects
func To(destination string, tables []Table, o Options) (*Output, error) {
	var problems setting.Errors
	if strings.Contains(destination, "://") {
		o = o.withDefaults("")
		s, err := newSocket(destination, o)
		problems.Add("to", err)
		return build(s, tables, o, problems)
	}
	ending, _ := endings(destination)
	o = o.withDefaults(ending)
	f, err := newFiles(destination, o)
	problems.Add("to", err)
	return build(f, tables, o, problems)
}

func build(to destination, tables []Table, o Options, problems setting.Errors) (*Output, error) {
	o.check(tables, &problems)
	timeFormat, err := compileTimeFormat(o.TimeFormat, tables)
	if problems.Add("timeFormat", err); len(problems) > 0 {
		return nil, problems.Err()
	}
	s := style{format: o.Format, zone: o.Zone, timeFormat: timeFormat, terminal: o.Terminal}
	out := &Output{tables: tables, to: to, header: s.header(tables, o.Offsets)}
	out.files, _ = to.(*files)
	sinks := make([]tuple.Sink, len(tables))
	for i := range tables {
		sinks[i] = &tableSink{out, i}
	}
	out.buffer = newClientBuffer(s.layOutAll(tables, o.Offsets), s, o.Buffer, to.write)
	if o.Keyed {
		out.keyed, err = Keyed(tables, sinks)
	}
	return out, err
}

// Table returns the sink for the rows of the ith table.
func (o *Output) Table(i int) tuple.Sink {
	if o.keyed != nil {
		return o.keyed.Table(i)
	}
	return &tableSink{o, i}
}

type tableSink struct {
	*Output
	table int
}

func (s *tableSink) Write(b *tuple.Batch, lo, hi int) error {
	if !s.open {
		return errNotOpen
	}
	if !s.dated() {
		return s.buffer.add(s.table, b, lo, hi)
	}
	for lo < hi {
		if err := s.turnTo(b.Clock[lo]); err != nil {
			return err
		}
		end := lo + 1
		for end < hi && s.files.covers(b.Clock[end]) {
			end++
		}
		if err := s.buffer.add(s.table, b, lo, end); err != nil {
			return err
		}
		lo = end
	}
	return nil
}

func (o *Output) dated() bool { return o.files != nil && o.files.pattern != nil }

// turnTo makes the file for a time of the feed clock the current one.
func (o *Output) turnTo(clock int64) error {
	if o.files.covers(clock) {
		return nil
	}
	path, changed := o.files.pathAt(clock)
	if !changed {
		return nil
	}
	if err := o.buffer.flush(); err != nil {
		return err
	}
	fresh, err := o.files.change(path)
	if err != nil {
		o.buffer.fail(err)
		return err
	}
	if fresh {
		return o.writeHeader()
	}
	return nil
}

// writeHeader needs the client buffer to be empty.
func (o *Output) writeHeader() error { return o.buffer.send(&chunk{text: o.header}) }

// Start opens the destination and writes the header. Offsets count from origin,
// a time of the feed clock in nanoseconds. An output that listens returns once a
// consumer has connected.
func (o *Output) Start(origin int64) error {
	if err := o.begin(origin); err != nil || o.dated() {
		return err
	}
	return o.writeHeader()
}

func (o *Output) begin(origin int64) error {
	if o.open {
		return errors.New("the output is already started")
	}
	o.buffer.encoder.origin = origin
	err := o.to.open()
	o.open = err == nil
	return err
}

// Flush empties the client buffer. It leaves a compressor's own buffer alone,
// so that a compressed file is the same at any speed.
func (o *Output) Flush() error { return o.buffer.flush() }

// Close writes the rows of a keyed output, flushes, and closes the destination.
// It does nothing to an output that is not open.
func (o *Output) Close() error {
	if !o.open {
		return nil
	}
	var err error
	if o.keyed != nil {
		err = o.keyed.Emit()
	}
	if err == nil && o.dated() && o.files.path == "" { // no rows: leave a header, as other outputs do
		err = o.turnTo(o.buffer.encoder.origin)
	}
	flushErr := o.buffer.flush()
	o.buffer.stop()
	o.open = false
	for _, next := range []error{flushErr, o.to.close()} {
		if err == nil {
			err = next
		}
	}
	return err
}

// Rows returns how many rows have been written to the destination.
func (o *Output) Rows() int64 { return o.buffer.rows.Load() }

// Bytes returns how much text has been written, before any compression. Call it after Flush or Close.
func (o *Output) Bytes() int64 { return o.buffer.bytes }

const (
	stateKind    = "output"
	stateVersion = 1
)

// MarshalBinary flushes, ends the current gzip member or zstd frame, and returns
// all that is needed to carry on from here. It does not wait for the disk: the
// state may be relied on only once a later Sync has returned.
func (o *Output) MarshalBinary() ([]byte, error) {
	if !o.open {
		return nil, errNotOpen
	}
	if err := o.buffer.flush(); err != nil {
		return nil, err
	}
	var e codec.Encoder
	e.Text(o.shape())
	e.Int(o.buffer.encoder.origin)
	e.Int(o.Rows())
	e.Int(o.Bytes())
	if o.files != nil {
		if err := o.files.save(&e); err != nil {
			o.buffer.fail(err)
			return nil, err
		}
	}
	if o.keyed != nil {
		o.keyed.save(&e)
	}
	return codec.Seal(stateKind, stateVersion, e.Data), nil
}

// Sync waits until all that was written before the last MarshalBinary is on the
// disk. Another goroutine may call it while rows go on being written.
func (o *Output) Sync() error {
	if o.files == nil {
		return nil
	}
	return o.files.sync()
}

// UnmarshalBinary is called instead of Start, with the state of an output that
// had the same tables and options. It cuts the file back to its length at that
// time and carries on, with no second header. Other destinations cannot take rows
// back, so their consumers see again those that were written after the state.
func (o *Output) UnmarshalBinary(data []byte) error {
	_, payload, err := codec.Open(stateKind, stateVersion, data)
	if err != nil {
		return fmt.Errorf("cannot resume the output: %w", err)
	}
	d := codec.NewDecoder(payload)
	if d.Text() != o.shape() {
		return errors.New("cannot resume the output: it had other tables or settings")
	}
	origin, rows, bytes := d.Int(), d.Int(), d.Int()
	if o.files != nil {
		o.files.restore(d)
	}
	if o.keyed != nil {
		o.keyed.restore(d)
	}
	if err := d.Close(); err != nil {
		return fmt.Errorf("cannot resume the output: %w", err)
	}
	o.buffer.rows.Store(rows)
	o.buffer.bytes = bytes
	return o.begin(origin)
}

// shape describes what a saved state depends on.
func (o *Output) shape() string {
	var shape strings.Builder
	fmt.Fprintln(&shape, o.buffer.encoder.format, o.buffer.layouts[0].offsets, o.files != nil, o.dated(), o.keyed != nil)
	for _, t := range o.tables {
		fmt.Fprintln(&shape, t.Name, t.Schema)
	}
	return shape.String()
}

// plainWriter is a destination that belongs to the caller.
type plainWriter struct{ w io.Writer }

func (plainWriter) open() error  { return nil }
func (plainWriter) close() error { return nil }

func (p plainWriter) write(text []byte) error {
	_, err := p.w.Write(text)
	return explain(err)
}
