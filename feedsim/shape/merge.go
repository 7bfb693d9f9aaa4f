package shape

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/codec"
	"github.com/tickreplay/tickreplay/syncgroup"
)

// A spill is a temporary file, created by the first Write.
type spill struct {
	file  *os.File
	size  int64
	named bool
}

func (s *spill) Write(data []byte) (n int, err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "tickreplay-sort-"); err != nil {
			return 0, err
		}
		// An open file with no name goes with the process, even one that is killed.
		// Windows refuses this, so there it waits for close.
		s.named = os.Remove(s.file.Name()) != nil
	}
	n, err = s.file.Write(data)
	s.size += int64(n)
	return n, err
}

func (s *spill) close() error {
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	if s.named {
		err = errors.Join(err, os.Remove(s.file.Name()))
	}
	s.file = nil
	return err
}

// A run reads back one sorted chunk.
type run struct {
	from  io.Reader
	left  int   // rows
	nulls int   // how many of the first have a null key
	key   int64 // of the next row
	block []byte
	rows  codec.Decoder // the rest of the block
}

// advance reads the key of the next row.
func (r *run) advance() error {
	if r.left == 0 {
		r.key = syncgroup.Ended
		return nil
	}
	if r.rows.Left() == 0 {
		err := r.rows.Err()
		if err == nil {
			err = r.fetch(lengthBytes)
		}
		if err == nil {
			err = r.fetch(int(binary.LittleEndian.Uint32(r.block)))
		}
		if err != nil {
			return fmt.Errorf("reading back the sort's temporary file: %v", err) //nolint:errorlint // an EOF here is not the end of the rows
		}
		r.rows = *codec.NewDecoder(r.block)
	}
	r.key += r.rows.Int()
	return nil
}

func (r *run) fetch(size int) error {
	r.block = slices.Grow(r.block[:0], size)[:size]
	_, err := io.ReadFull(r.from, r.block)
	return err
}

// A merge gives the rows of all runs in order; on a tie, those of the earlier run.
// The group orders all but two kinds, which are taken run by run: nulls before
// it, and after it the rows with the greatest long, which it takes for the end.
type merge struct {
	runs  []*run
	group *syncgroup.Group // nil while nulls are left
	turn  int              // the run whose nulls, or greatest longs, come next
}

const mergeRows = 4096 // in a batch

func newMerge(runs []*run) (*merge, error) {
	for _, r := range runs {
		if err := r.advance(); err != nil {
			return nil, err
		}
	}
	return &merge{runs: runs}, nil
}

func (m *merge) read(b *tuple.Batch) error {
	for b.Len() < mergeRows {
		r, grouped := m.next()
		if r == nil {
			break
		}
		unpackRow(&r.rows, b)
		r.left, r.nulls = r.left-1, r.nulls-1
		if err := r.advance(); err != nil {
			return err
		}
		if grouped {
			m.group.Advance(r.key)
		}
	}
	if b.Len() == 0 {
		return io.EOF
	}
	return nil
}

// next returns the run that holds the next row, and whether the group chose it.
func (m *merge) next() (r *run, grouped bool) {
	if m.group == nil {
		for ; m.turn < len(m.runs); m.turn++ {
			if m.runs[m.turn].nulls > 0 {
				return m.runs[m.turn], false
			}
		}
		keys := make([]int64, len(m.runs))
		for i, r := range m.runs {
			keys[i] = r.key
		}
		m.group, m.turn = syncgroup.New(keys), 0
	}
	if member, key := m.group.First(); key != syncgroup.Ended {
		return m.runs[member], true
	}
	for ; m.turn < len(m.runs); m.turn++ {
		if m.runs[m.turn].left > 0 {
			return m.runs[m.turn], false
		}
	}
	return nil, false
}
