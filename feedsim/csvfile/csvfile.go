// Package csvfile reads delimited text files as a tuple.Source: one file, a glob,
// a list or standard input, plain or compressed, decoded on all cores.
package csvfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/tickreplay/tickreplay/feedsim/internal/decode"
	"github.com/tickreplay/tickreplay/feedsim/mapping"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/setting"
)

// A Config describes the files of one stream.
type Config struct {
	// Files are paths or globs, relative to Dir. {name} in one matches like * and
	// captures what it matched, for the fields' templates. "-" is Stdin.
	Files []string
	Dir   string
	Stdin io.Reader
	// Member is a glob that chooses among the files in a zip archive.
	Member string

	Header    Header
	Delimiter byte   // 0: whichever of comma, semicolon, tab and bar the file uses
	Quote     byte   // 0: the double quote
	NoQuote   bool   // no character quotes
	SkipLines int    // lines to drop before all else
	Comment   string // lines that start with it are skipped, as empty rows are
	Encoding  string // a WHATWG name such as "gbk"; a byte-order mark overrides it

	// Fields lists the stream's columns. If nil, they are all the file's columns, as text.
	Fields []mapping.Field
	// Pace, if set, is a last field of the source that only paces it.
	Pace *mapping.Field
	mapping.Options

	// MergeBy names the temporal or numeric field by which the files are merged,
	// ties going in path order. With Merge and no name, it is Pace, or else the
	// first temporal field. Without Merge the files are read in turn.
	Merge   bool
	MergeBy string
}

// Header says whether a file's first row names its columns.
type Header int

// With HeaderAssumed it does, but a first row that looks like data is an error, so that none is lost.
const (
	HeaderAssumed Header = iota
	HeaderPresent
	HeaderAbsent
)

// ErrNoHeader is the reason why a file is refused under HeaderAssumed.
var ErrNoHeader = errors.New("the first row looks like data, not like names of columns: set header to false, or to true if it is a header")

// A Source is the files of one stream.
type Source struct {
	config        Config
	files         []file
	names         []string
	encoding      encoding.Encoding
	plan          *decode.Plan
	mergeBy       int
	first         Layout
	stdin         *input       // kept, with what was read of it, for the one pass that it allows
	piped         bool         // some file can be read only once
	lines, weight atomic.Int64 // of all that has been read, for EstimateRows
	done          atomic.Int64

	smallest, largest int // the sizes of chunks, which tests vary
}

// New checks the configuration, and the first file's header against the fields.
// If the source that comes with an error is not nil, its Schema is good.
func New(c Config) (*Source, error) {
	s := &Source{config: c, smallest: smallestChunk, largest: largestChunk}
	var errs setting.Errors
	errs.Add("", s.checkSettings())
	var err error
	s.files, err = list(&c)
	errs.Add("file", err)
	for _, f := range s.files {
		s.names, s.piped = append(s.names, f.name), s.piped || !f.regular
	}
	if c.Fields != nil {
		errs.Add("", s.compile(c.Fields))
	}
	if len(errs) == 0 {
		errs.Add("", s.lookAtFirst())
	}
	if s.plan == nil {
		return nil, errs.Err()
	}
	if c.Merge {
		errs.Add("combine", s.findMergeField())
	}
	return s, errs.Err()
}

func (s *Source) checkSettings() error {
	var errs setting.Errors
	c := &s.config
	if c.NoQuote {
		c.Quote = 0
	} else if c.Quote == 0 {
		c.Quote = '"'
	}
	if c.Delimiter >= utf8.RuneSelf || c.Delimiter == '\n' || c.Delimiter == '\r' || c.Delimiter != 0 && c.Delimiter == c.Quote {
		errs.Addf("delimiter", "the delimiter must be one ASCII character, other than the quote and a line ending")
	}
	if c.Quote >= utf8.RuneSelf || c.Quote != 0 && c.Quote <= ' ' {
		errs.Addf("quote", "the quote must be one visible ASCII character, or none")
	}
	if c.SkipLines < 0 {
		errs.Addf("skipLines", "skipLines cannot be negative")
	}
	if c.Encoding != "" {
		var err error
		if s.encoding, err = htmlindex.Get(c.Encoding); err != nil {
			errs.Addf("encoding", "unknown encoding %q: use a name such as gbk, shift_jis, windows-1252 or utf-16le", c.Encoding)
		} else if s.encoding == unicode.UTF8 {
			s.encoding = nil
		}
	}
	return errs.Err()
}

func (s *Source) compile(fields []mapping.Field) (err error) {
	s.plan, err = decode.Compile(decode.WithPace(fields, s.config.Pace), s.config.Options)
	return s.plan.Rekey(err)
}

// lookAtFirst reads the start of the first file that is not empty. Standard input
// is left alone if the fields are known without it.
func (s *Source) lookAtFirst() error {
	for i, f := range s.files {
		if f.path == "-" && s.plan != nil {
			return nil
		}
		in, err := s.open(context.Background(), i)
		if fault, ok := errors.AsType[*layoutError](err); ok { // the data is at fault, not the configuration
			err = &tuple.RowError{File: fault.file, Line: int64(fault.line), Column: 1, Err: fault.err}
		}
		if err != nil {
			return &setting.Error{Key: "file", Err: err}
		}
		if s.first = in.layout; f.path == "-" {
			s.stdin = in
		} else if err := in.Close(); err != nil {
			return err
		}
		if in.layout.Width == 0 {
			continue
		}
		if s.plan == nil {
			if err := s.compile(in.layout.textFields()); err != nil {
				return err
			}
		}
		_, err = s.bind(in, i)
		return err
	}
	if s.config.Warn != nil {
		s.config.Warn(strings.Join(s.config.Files, ", ") + " is empty")
	}
	if s.plan == nil {
		return s.compile(nil)
	}
	return nil
}

func (s *Source) bind(in *input, file int) (*decode.Binding, error) {
	l := &in.layout
	if s.config.Fields == nil && l.Width != s.first.Width {
		return nil, fmt.Errorf("%s has %d columns where the first file has %d: list the stream's fields", s.names[file], l.Width, s.first.Width)
	}
	b, err := s.plan.Bind(decode.Table{Files: s.names, File: file, Header: l.Header, Width: l.Width, Captures: s.files[file].captures,
		Comment: s.config.Comment, Transcoded: s.encoding != nil})
	if err != nil {
		return nil, s.plan.Rekey(err)
	}
	named := s.config.Fields != nil && len(s.plan.Names(s.files[file].captures)) > 0
	if s.config.Header == HeaderAssumed && !named && decode.LooksLikeData(l.Header) {
		return nil, &layoutError{s.names[file], l.headerLine, ErrNoHeader}
	}
	b.LearnDecimalMark(l.sample)
	return b, nil
}

func (s *Source) findMergeField() error {
	schema := s.Schema()
	s.mergeBy = -1
	switch {
	case s.config.MergeBy != "":
		s.mergeBy = schema.Index(s.config.MergeBy)
	case s.config.Pace != nil:
		s.mergeBy = len(schema) - 1
	}
	for i := 0; s.mergeBy < 0 && i < len(schema); i++ {
		if schema[i].Type.IsTemporal() {
			s.mergeBy = i
		}
	}
	if s.mergeBy < 0 || !schema[s.mergeBy].Type.IsTemporal() && !schema[s.mergeBy].Type.IsNumber() {
		return errors.New("combine: merge needs a time to merge by: give the stream a pace, or a field that is a time")
	}
	return nil
}

// Schema returns the fields, followed by Pace if there is one.
func (s *Source) Schema() tuple.Schema { return s.plan.Schema }

// Layout returns what was found out about the first file.
func (s *Source) Layout() Layout { return s.first }

// Paths returns the paths of the files, in the order in which they are read.
func (s *Source) Paths() []string {
	paths := make([]string, len(s.files))
	for i, f := range s.files {
		paths[i] = f.path
	}
	return paths
}

// Progress returns how many bytes of the files the present pass has read, and
// how many they hold. It may be called from any goroutine.
func (s *Source) Progress() (done, total int64) {
	for _, f := range s.files {
		total += f.size
	}
	return min(s.done.Load(), total), total
}

// EstimateRows returns about how many rows the files hold, going by the lines that
// have been read so far, or -1 if there is no telling. It may be called from any goroutine.
func (s *Source) EstimateRows() int64 {
	_, total := s.Progress()
	if weight := s.weight.Load(); weight > 0 && !s.piped {
		return int64(float64(s.lines.Load()) / float64(weight) * float64(total))
	}
	return -1
}

// weigh notes some lines of text, and the bytes that they took in their file.
func (s *Source) weigh(in *input, lines int64, text int) {
	size := int64(text)
	if in.plain == nil {
		size = in.read.Load() - in.weighed
		in.weighed += size
	}
	s.lines.Add(lines)
	s.weight.Add(size)
}

func (s *Source) merges() bool { return s.config.Merge && len(s.files) > 1 }

// Open starts a pass over the files.
func (s *Source) Open(ctx context.Context, symbols *tuple.Symbols) (tuple.Reader, error) {
	s.done.Store(0)
	if s.merges() {
		return s.merge(ctx, symbols, s.unopened()), nil
	}
	return s.inTurn(ctx, symbols, 0, len(s.files)), nil
}
