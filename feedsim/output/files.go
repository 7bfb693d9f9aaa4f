package output

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/tickreplay/tickreplay/internal/codec"
	"github.com/tickreplay/tickreplay/internal/disk"
)

// files is a destination of one file, or of one for each value of a dated path.
// Paths are kept as they were given, without dir, so a saved state can move with its folder.
type files struct {
	fs      disk.FS
	dir     string
	pattern *pattern // nil for a plain path
	zone    *time.Location
	packing string

	path     string           // of the current file
	length   int64            // of the current file
	lengths  map[string]int64 // of earlier files, which a path such as %a.csv comes back to
	from, to int64            // the minute of the feed clock that path is known to hold for
	scratch  []byte

	packer  packer
	packed  *bufio.Writer // between the packer and the file
	midway  bool          // a member or a frame is begun
	special bool          // a device or a named pipe, which has no length and cannot be synced

	mu      sync.Mutex // held by sync, and to change the fields below
	file    disk.File
	listed  bool  // the file's name is durable
	syncErr error // a failed sync may have lost bytes that a later one would not report
	saved   bool  // a state was saved, so closing must sync
}

// A packer is a gzip or a zstd writer.
type packer interface {
	io.WriteCloser
	Reset(io.Writer)
}

// endings returns the ending of a file's text, and that of its compression, if any.
func endings(path string) (text, packing string) {
	path = strings.ToLower(path)
	switch ending := filepath.Ext(path); ending {
	case ".gz", ".zst", ".bz2", ".xz", ".zip":
		return filepath.Ext(strings.TrimSuffix(path, ending)), ending
	default:
		return ending, ""
	}
}

func newFiles(path string, o Options) (*files, error) {
	f := &files{fs: disk.From(o.Context), dir: o.Dir, zone: o.Zone, lengths: map[string]int64{}}
	if _, f.packing = endings(path); f.packing != "" && f.packing != ".gz" && f.packing != ".zst" {
		return nil, fmt.Errorf("a %s file cannot be written: use .gz or .zst", f.packing)
	}
	if path == "" || os.IsPathSeparator(path[len(path)-1]) {
		return nil, fmt.Errorf("%q names no file", path)
	}
	p, err := compilePattern(path)
	switch {
	case err != nil:
		return nil, err
	case p.showsSeconds:
		return nil, fmt.Errorf("%q would start a new file every second: use nothing finer than %%M", path)
	case p.showsDate || p.showsClock:
		f.pattern = p
	default:
		f.path = p.FormatString(time.Unix(0, 0).In(o.Zone))
	}
	return f, nil
}

func (f *files) fullPath() string {
	if filepath.IsAbs(f.path) {
		return f.path
	}
	return filepath.Join(f.dir, f.path)
}

// open opens the current file, if there is one yet, and cuts it to its known length.
func (f *files) open() error {
	if f.path == "" {
		return nil
	}
	info, err := os.Stat(f.fullPath())
	special := err == nil && !info.Mode().IsRegular()
	if special {
		f.length = 0
	}
	file, err := f.fs.Append(f.fullPath(), f.length)
	if err != nil {
		return explain(err)
	}
	f.mu.Lock()
	f.file, f.listed, f.special = file, false, special
	f.mu.Unlock()
	if f.packing != "" && f.length == 0 {
		return f.beginMember() // even a file with no text must unpack
	}
	return nil
}

func (f *files) covers(clock int64) bool { return clock >= f.from && clock < f.to }

// pathAt returns the path for a time of the feed clock, if it is not the current one.
func (f *files) pathAt(clock int64) (path string, changed bool) {
	t := time.Unix(0, clock).In(f.zone)
	f.from = clock - int64(t.Second())*int64(time.Second) - int64(t.Nanosecond())
	f.to = f.from + int64(time.Minute)
	if f.scratch = f.pattern.FormatBuffer(f.scratch[:0], t); string(f.scratch) == f.path {
		return "", false
	}
	return string(f.scratch), true
}

// change closes the current file and opens another, which is fresh unless this run wrote it before.
func (f *files) change(path string) (fresh bool, err error) {
	if f.path != "" {
		// A later checkpoint counts on this file, and cannot sync it once it is closed.
		if err := f.finish(true); err != nil {
			return false, err
		}
		f.lengths[f.path] = f.length
	}
	length, known := f.lengths[path]
	f.path, f.length = path, length
	return !known, f.open()
}

func (f *files) write(text []byte) error {
	if f.packing == "" {
		_, err := f.Write(text)
		return err
	}
	if !f.midway {
		if err := f.beginMember(); err != nil {
			return err
		}
	}
	_, err := f.packer.Write(text)
	return err
}

// Write adds bytes, as they are, to the current file.
func (f *files) Write(data []byte) (int, error) {
	n, err := f.file.Write(data)
	f.length += int64(n)
	return n, explain(err)
}

func (f *files) beginMember() (err error) {
	if f.packer == nil {
		f.packed = bufio.NewWriterSize(f, 64<<10)
		if f.packing == ".gz" {
			f.packer = gzip.NewWriter(nil)
		} else if f.packer, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true)); err != nil {
			return err
		}
	}
	f.packer.Reset(f.packed)
	f.midway = true
	return nil
}

// endMember leaves the file complete. Both formats read members that follow
// each other as one text, so the file can be cut here and added to.
func (f *files) endMember() error {
	if !f.midway {
		return nil
	}
	f.midway = false
	return cmp.Or(f.packer.Close(), f.packed.Flush())
}

func (f *files) close() error { return f.finish(f.saved) }

func (f *files) finish(durably bool) error {
	if f.file == nil {
		return nil
	}
	err := f.endMember()
	if err == nil && durably {
		err = f.sync()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	err = cmp.Or(err, explain(f.file.Close()))
	f.file, f.syncErr = nil, cmp.Or(f.syncErr, err)
	return err
}

func (f *files) sync() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil || f.special || f.syncErr != nil {
		return f.syncErr
	}
	if f.syncErr = explain(f.file.Sync()); f.syncErr != nil || f.listed {
		return f.syncErr
	}
	// Opening the file may have made any of the folders in its path.
	for dir, given := filepath.Dir(f.fullPath()), filepath.Dir(f.path); f.syncErr == nil; dir, given = filepath.Dir(dir), filepath.Dir(given) {
		if err := f.fs.SyncDir(dir); !errors.Is(err, os.ErrPermission) {
			f.syncErr = err
		}
		if given == filepath.Dir(given) {
			break
		}
	}
	f.listed = true
	return f.syncErr
}

func (f *files) save(e *codec.Encoder) error {
	if err := f.endMember(); err != nil {
		return err
	}
	f.saved = true
	if f.pattern != nil {
		e.Text(f.path)
	}
	e.Int(f.length)
	e.Len(len(f.lengths))
	for _, path := range slices.Sorted(maps.Keys(f.lengths)) {
		e.Text(path)
		e.Int(f.lengths[path])
	}
	return nil
}

func (f *files) restore(d *codec.Decoder) {
	if f.pattern != nil {
		f.path = d.Text()
	}
	f.length, f.saved = d.Int(), true
	for range d.Len() {
		path := d.Text()
		f.lengths[path] = d.Int()
	}
}

// explain adds the likely fix to an error of the disk.
func explain(err error) error {
	if err != nil && (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)) {
		return fmt.Errorf("%w: the disk is full and the output is incomplete: free some space, or write elsewhere", err)
	}
	return err
}
