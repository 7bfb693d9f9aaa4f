package scenario

import (
	"bufio"
	"cmp"

	"github.com/gocarina/gocsv"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/disk"
)

// A rejectedRow is a line of the rejects file.
type rejectedRow struct {
	Stream string `csv:"stream"`
	File   string `csv:"file"`
	Line   int64  `csv:"line"`
	Column int    `csv:"column"`
	Reason string `csv:"reason"`
	Row    string `csv:"row"`
}

// rejects is the file of bad rows. Its methods do nothing on nil, which is a run that has none.
type rejects struct {
	fs     disk.FS
	path   string
	file   disk.File
	buffer *bufio.Writer
	length int64 // the buffer included
}

// open keeps the first bytes of the file, which a checkpoint has counted.
func (r *rejects) open(keep int64) (err error) {
	if r == nil {
		return nil
	}
	if r.file, err = r.fs.Append(r.path, keep); err != nil {
		return err
	}
	if r.buffer, r.length = bufio.NewWriter(r.file), keep; keep > 0 {
		return nil
	}
	return gocsv.Marshal([]rejectedRow{}, r)
}

func (r *rejects) Write(text []byte) (int, error) {
	r.length += int64(len(text))
	return r.buffer.Write(text)
}

func (r *rejects) add(stream string, row *tuple.RowError) error {
	return gocsv.MarshalWithoutHeaders([]rejectedRow{{stream, row.File, row.Line, row.Column, row.Err.Error(), row.Record}}, r)
}

func (r *rejects) flush() (length int64, err error) {
	if r == nil || r.file == nil {
		return 0, nil
	}
	return r.length, r.buffer.Flush()
}

func (r *rejects) close() error {
	if r == nil || r.file == nil {
		return nil
	}
	_, err := r.flush()
	return cmp.Or(err, r.file.Close())
}
