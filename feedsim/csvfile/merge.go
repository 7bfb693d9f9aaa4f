package csvfile

import (
	"context"
	"errors"
	"io"
	"math"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/syncgroup"
)

// A merger reads files side by side, in the order of one field.
//
// A file that is not yet open stands in the group with the earliest time that its
// path allows, and is opened when that time comes.
type merger struct {
	source  *Source
	ctx     context.Context
	symbols *tuple.Symbols
	group   *syncgroup.Group
	members []member
	fault   error // met after rows that had to be given first
}

type member struct {
	reader *reader
	batch  *tuple.Batch // whose Clock holds the times to merge by
	next   int
}

const mergedRows = 4096

func (s *Source) merge(ctx context.Context, symbols *tuple.Symbols) *merger {
	times := make([]int64, len(s.files))
	for i, f := range s.files {
		if ticks, known := s.plan.Earliest(s.mergeBy, f.captures); known {
			times[i] = ticks
		} else {
			times[i] = math.MinInt64
		}
	}
	return &merger{source: s, ctx: ctx, symbols: symbols, group: syncgroup.New(times), members: make([]member, len(times))}
}

// Read implements tuple.Reader.
func (m *merger) Read(b *tuple.Batch) error {
	b.Truncate(0)
	for b.Len() < mergedRows && m.fault == nil {
		i, time := m.group.First()
		if time == syncgroup.Ended {
			m.fault = io.EOF
			break
		}
		f := &m.members[i]
		if f.batch == nil || f.next == f.batch.Len() {
			m.fault = m.load(i, time)
			continue
		}
		n := m.group.Run(f.batch.Clock[f.next:])
		b.AppendRange(f.batch, f.next, f.next+n)
		f.next += n
	}
	if b.Len() > 0 {
		return nil
	}
	fault := m.fault
	m.fault = nil
	return fault
}

// load reads more of the first member, which stood at the given time.
func (m *merger) load(i int, time int64) error {
	f := &m.members[i]
	if f.reader == nil {
		*f = member{reader: m.source.inTurn(m.ctx, m.symbols, i, i+1), batch: tuple.NewBatch(m.source.Schema(), m.symbols)}
	}
	f.next = 0
	f.batch.Truncate(0)
	if err := f.reader.Read(f.batch); errors.Is(err, io.EOF) {
		*f = member{}
		m.group.Advance(syncgroup.Ended)
		return nil
	} else if err != nil {
		return err
	}
	c := &f.batch.Columns[m.source.mergeBy]
	for row := range f.batch.Clock {
		switch {
		case c.IsNull(row): // stays behind the row before it
		case c.Type == tuple.Double: // as an integer of the same order
			bits := int64(math.Float64bits(c.Floats[row]))
			time = bits ^ int64(uint64(bits>>63)>>1)
		default:
			time = min(c.Ints[row], syncgroup.Ended-1)
		}
		f.batch.Clock[row] = time
	}
	m.group.Advance(f.batch.Clock[0])
	return nil
}

// Close implements tuple.Reader.
func (m *merger) Close() error {
	var err error
	for _, f := range m.members {
		if f.reader != nil {
			err = errors.Join(err, f.reader.Close())
		}
	}
	return err
}
