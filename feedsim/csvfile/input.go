package csvfile

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An input is an open file, unpacked and in UTF-8, positioned after its header.
type input struct {
	io.Reader
	name    string
	layout  Layout
	pending []byte       // read while finding the layout, and not yet decoded
	offset  int64        // of pending in the text
	plain   io.ReaderAt  // the file, if its bytes are the text itself
	read    atomic.Int64 // bytes of the file that the source's progress counts
	weighed int64        // the part of read that EstimateRows knows of
	live    bool         // a Read may wait for a writer
	closers []func() error
}

// openFiles counts the inputs of the whole process, which share its descriptors and its memory.
var openFiles atomic.Int64

// heldOpen is how many files keep a descriptor. The others are opened for each read.
var heldOpen = descriptors() / 2

func (s *Source) open(ctx context.Context, index int) (*input, error) {
	f := s.files[index]
	if f.path == "-" && s.stdin != nil {
		in := s.stdin
		s.stdin, in.Reader = nil, interruptible(ctx, in, in.Reader)
		return in, nil
	}
	in := &input{name: f.name, live: !f.regular}
	openFiles.Add(1)
	in.closers = append(in.closers, func() error { openFiles.Add(-1); return nil })
	err := s.openRaw(ctx, in, f)
	if err == nil {
		err = s.unpack(in)
	}
	if err == nil {
		err = s.findLayout(in, f.captures)
	}
	if err != nil {
		_ = in.Close() // the first failure is the one to report
		return nil, in.explain(err)
	}
	return in, nil
}

// explain gives an error the name of its file, unless it has one.
func (in *input) explain(err error) error {
	var pathError *fs.PathError
	var layoutError *layoutError
	if errors.As(err, &pathError) || errors.As(err, &layoutError) || errors.Is(err, context.Canceled) {
		return err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the compressed data is cut short")
	}
	return &fs.PathError{Op: "cannot read", Path: in.name, Err: err}
}

func (in *input) Close() error {
	var err error
	for i := len(in.closers) - 1; i >= 0; i-- {
		err = errors.Join(err, in.closers[i]())
	}
	in.closers = nil
	return err
}

func (s *Source) openRaw(ctx context.Context, in *input, f file) error {
	if f.path == "-" {
		if s.config.Stdin == nil {
			return errors.New("it can be read only once, so it cannot loop")
		}
		if stdin, ok := s.config.Stdin.(fs.File); ok {
			info, err := stdin.Stat()
			in.live = err != nil || !info.Mode().IsRegular()
		}
		in.Reader, s.config.Stdin = interruptible(ctx, in, s.config.Stdin), nil
		return nil
	}
	var at io.ReaderAt = reopener(f.path)
	if !f.regular || openFiles.Load() <= heldOpen {
		handle, err := os.Open(f.path)
		if err != nil {
			return err
		}
		if at, in.closers = handle, append(in.closers, handle.Close); !f.regular {
			in.Reader = interruptible(ctx, in, handle)
			return nil
		}
	}
	at = counter{at, &s.done, &in.read}
	if f.member == "" {
		in.Reader, in.plain = io.NewSectionReader(at, 0, 1<<62), at
		return nil
	}
	info, err := os.Stat(f.path)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(at, info.Size())
	if err == nil {
		in.Reader, err = archive.Open(f.member)
	}
	return err
}

// unpack puts the readers that the first bytes call for on top of the raw input.
func (s *Source) unpack(in *input) error {
	var err error
	raw := in.plain
	in.plain = nil
	switch start := in.peek(); {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		in.Reader, err = gzip.NewReader(bufio.NewReaderSize(in.Reader, 32<<10))
	case bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")) || bytes.HasSuffix(start, []byte("\x2a\x4d\x18")):
		var z *zstd.Decoder
		if z, err = zstd.NewReader(in.Reader, zstd.WithDecoderConcurrency(1)); err == nil {
			in.Reader, in.closers = z, append(in.closers, z.IOReadCloser().Close)
		}
	case len(start) == 4 && string(start[:3]) == "BZh" && start[3]-'1' < 9:
		in.Reader = bzip2.NewReader(in.Reader)
	default:
		in.plain = raw
	}
	if err != nil {
		return err
	}
	var decoder transform.Transformer = transform.Nop
	if s.encoding != nil {
		decoder = s.encoding.NewDecoder()
	} else if start := in.peek(); len(start) == 0 || start[0] < 0xef {
		return nil // no byte-order mark starts so, and a copy of every byte is saved
	}
	in.Reader, in.plain = transform.NewReader(in.Reader, unicode.BOMOverride(decoder)), nil
	return nil
}

// peek returns the first four bytes, or the first line if that is shorter, and leaves them to be read.
func (in *input) peek() []byte {
	buffered := bufio.NewReaderSize(in.Reader, 16)
	in.Reader = buffered
	for n := 1; ; n++ {
		start, err := buffered.Peek(n)
		if err != nil && !errors.Is(err, io.EOF) {
			in.Reader = failing{err}
		}
		if err != nil || n == 4 || start[n-1] == '\n' {
			return bytes.Clone(start)
		}
	}
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// interruptible returns a reader of r whose waits end when ctx is cancelled.
func interruptible(ctx context.Context, in *input, r io.Reader) io.Reader {
	if ctx.Done() == nil || !in.live {
		return r
	}
	out, pipe := io.Pipe()
	go func() {
		_, err := io.CopyBuffer(pipe, struct{ io.Reader }{r}, make([]byte, largestChunk))
		pipe.CloseWithError(err)
	}()
	stop := context.AfterFunc(ctx, func() { pipe.CloseWithError(ctx.Err()) })
	in.closers = append(in.closers, func() error { stop(); return out.Close() })
	return out
}

// A reopener reads a file without holding a descriptor.
type reopener string

func (path reopener) ReadAt(p []byte, offset int64) (int, error) {
	f, err := os.Open(string(path))
	if err != nil {
		return 0, err
	}
	defer f.Close() //nolint:errcheck // only read
	return f.ReadAt(p, offset)
}

type counter struct {
	io.ReaderAt
	total, own *atomic.Int64
}

func (c counter) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.ReaderAt.ReadAt(p, offset)
	c.total.Add(int64(n))
	c.own.Add(int64(n))
	return n, err
}
