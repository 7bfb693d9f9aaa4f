package csvfile

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/codec"
	"github.com/tickreplay/tickreplay/syncgroup"
)

// A mark starts with its version. Whoever stores one guards it with a checksum.
const markVersion = 1

// A position is the start of a row. With no line, it is the start of its file.
type position struct {
	file   int
	offset int64 // in the file's text, unpacked and in UTF-8
	line   int64
}

// OpenAt starts a pass where a reader's method
//
//	Mark() []byte
//
// was called. A plain file seeks there. One that is compressed or transcoded is
// unpacked up to there, but not parsed. Mark returns nil where there is no such
// place: amid the rows of one chunk, and in a pipe.
func (s *Source) OpenAt(ctx context.Context, symbols *tuple.Symbols, mark []byte) (tuple.Reader, error) {
	if s.piped {
		return nil, errors.New("a pipe cannot be read again from a checkpoint")
	}
	s.done.Store(0)
	if s.merges() {
		return s.mergeAt(ctx, symbols, mark)
	}
	r := s.inTurn(ctx, symbols, 0, len(s.files))
	if err := r.seek(mark); err != nil {
		return nil, err
	}
	for _, f := range s.files[:r.next] {
		s.done.Add(f.size)
	}
	return r, nil
}

// Mark returns where the next Read starts, if that is between chunks.
func (r *reader) Mark() []byte {
	if r.source.piped || r.current != nil && !r.current.piece.Done() {
		return nil
	}
	var e codec.Encoder
	for _, n := range []int64{markVersion, int64(r.after.file), r.after.offset, r.after.line} {
		e.Int(n)
	}
	r.order.Save(&e)
	return e.Data
}

// seek makes a new reader start from a mark.
func (r *reader) seek(mark []byte) error {
	d := codec.NewDecoder(mark)
	version, at := d.Int(), position{int(d.Int()), d.Int(), d.Int()}
	if r.order.Load(d); version != markVersion || at.file < r.next || at.file > r.stop || at.offset < 0 || at.line < 0 {
		d.Fail()
	}
	r.next, r.after = at.file, at
	return badMark(d.Close())
}

func badMark(err error) error {
	if err != nil {
		return fmt.Errorf("the saved position does not suit the stream's files: %w", err)
	}
	return nil
}

// skipTo moves an input on to an offset in its text.
func (s *Source) skipTo(in *input, file int, offset int64) error {
	ahead := offset - in.offset
	var err error
	switch {
	case ahead < 0 || in.plain != nil && offset > s.files[file].size:
		err = io.EOF
	case ahead <= int64(len(in.pending)):
		in.pending = in.pending[ahead:]
	case in.plain != nil:
		s.done.Add(offset - in.read.Swap(offset))
		in.Reader, in.pending = io.NewSectionReader(in.plain, offset, 1<<62), nil
	default:
		_, err = io.CopyN(io.Discard, in, ahead-int64(len(in.pending)))
		in.pending = nil
	}
	if in.offset = offset; errors.Is(err, io.EOF) {
		err = errors.New("it has changed since the position was saved")
	}
	if err != nil {
		return in.explain(err)
	}
	return nil
}

// rowsPerMarkedFile spaces a merger's marks, whose cost grows with its files.
const rowsPerMarkedFile = 32

// Mark returns where each file is.
func (m *merger) Mark() []byte {
	if m.source.piped || m.fault != nil || m.unmarked < rowsPerMarkedFile*len(m.members) {
		return nil
	}
	m.unmarked = 0
	var e codec.Encoder
	e.Int(markVersion)
	e.Len(len(m.members))
	for _, f := range m.members {
		if f.batch != nil && f.batch.Len() > 0 {
			f.time = f.batch.Clock[min(f.next, f.batch.Len()-1)]
		}
		e.Int(f.time)
		e.Int(int64(f.taken + f.next))
		e.Bytes(f.mark)
	}
	return e.Data
}

func (s *Source) mergeAt(ctx context.Context, symbols *tuple.Symbols, mark []byte) (tuple.Reader, error) {
	d := codec.NewDecoder(mark)
	if d.Int() != markVersion || d.Len() != len(s.files) {
		d.Fail()
	}
	members := make([]member, len(s.files))
	for i := range members {
		f := &members[i]
		if f.time, f.taken = d.Int(), int(d.Int()); f.taken < 0 {
			d.Fail()
		}
		if mark := d.Bytes(); len(mark) > 0 {
			f.mark = mark
		}
		if f.time == syncgroup.Ended {
			s.done.Add(s.files[i].size)
		}
	}
	if err := d.Close(); err != nil {
		return nil, badMark(err)
	}
	return s.merge(ctx, symbols, members), nil
}
