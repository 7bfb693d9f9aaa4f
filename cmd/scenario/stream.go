package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tickreplay/tickreplay/feedsim"
	"github.com/tickreplay/tickreplay/feedsim/csvfile"
	"github.com/tickreplay/tickreplay/feedsim/mapping"
	"github.com/tickreplay/tickreplay/feedsim/shape"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/civil"
	"github.com/tickreplay/tickreplay/internal/setting"
	"github.com/tickreplay/tickreplay/internal/suggest"
	"github.com/tickreplay/tickreplay/timestampfmt"
)

// A reading is what a stream asks of its source, whatever the kind.
type reading struct {
	stream *Stream
	stored []*Field        // the fields that are not computed
	fields []mapping.Field // the same, for files and queries; nil for all columns
	pace   *mapping.Field
	mapping.Options
}

// A sourceKind is a key that gives a stream its rows. If the source that open
// returns with an error is not nil, its Schema is good.
type sourceKind struct {
	key   string
	isSet func(*Stream) bool
	open  func(*Run, *reading) (tuple.Source, error)
}

var sourceKinds = []sourceKind{
	{"file", func(s *Stream) bool { return len(s.File) > 0 }, (*Run).openFiles},
	{"generate", func(s *Stream) bool { return s.Generate != nil }, (*Run).openGenerator},
	{"sql", func(s *Stream) bool { return s.SQL != nil }, (*Run).openQuery},
}

// newStream returns a stream with no sink. Its Source is nil if its columns could not be worked out.
func (r *Run) newStream(s *Stream) (feedsim.Stream, error) {
	stream := feedsim.Stream{
		Name: s.Name, SyncGroup: s.SyncGroup, Laps: int(cmp.Or(s.Loop, r.scenario.Loop)), LapTuples: s.LapTuples, MaxTuples: s.MaxTuples,
		Pace: feedsim.Pace{Field: s.Pace.Field, Rate: s.Pace.Rate, StartZero: s.Pace.Start == "zero", OutOfOrder: feedsim.OutOfOrder(s.Pace.OutOfOrder)},
	}
	if len(s.NATS) > 0 { // see subscribe
		return stream, nil
	}
	kinds := slices.DeleteFunc(slices.Clone(sourceKinds), func(k sourceKind) bool { return !k.isSet(s) })
	if len(kinds) == 0 {
		return stream, errors.New("the stream needs one of file, sql, nats and generate to take its rows from")
	} else if len(kinds) > 1 {
		return stream, &setting.Error{Key: kinds[1].key, Err: fmt.Errorf("a stream takes its rows from %s or from %s, not both", kinds[0].key, kinds[1].key)}
	}
	var errs setting.Errors
	errs.Add("", checkKind(s, kinds[0].key, "stream"))
	read, err := r.newReading(s, kinds[0].key)
	errs.Add("", err)
	if read.pace != nil && (s.Pace.Field == "" || s.Fields == nil) {
		stream.Pace.Field, stream.Pace.Hidden = "", true
	}
	source, err := kinds[0].open(r, read)
	errs.Add("", rekey(err, read.fieldKey))
	if source != nil && len(read.stored) < len(s.Fields) {
		source, err = shape.Compute(source, computed(s.Fields), r.env())
		errs.Add("", err)
	}
	if source != nil && s.Filter != "" {
		filtered, err := shape.Filter(source, s.Filter, r.env())
		if errs.Add("", err); err == nil {
			source = filtered
		}
	}
	stream.Source = source
	return stream, errs.Err()
}

func (r *Run) newReading(s *Stream, kind string) (*reading, error) {
	var errs setting.Errors
	read := &reading{stream: s, Options: mapping.Options{Zone: r.zone, NullText: s.NullText, Rollover: s.Rollover, Warn: r.warn}}
	if s.Zone != "" {
		zone, err := civil.LoadZone(s.Zone)
		errs.Add("zone", err)
		read.Zone = zone
	}
	if s.Dialect == "java" {
		read.Dialect = timestampfmt.Java
	}
	if s.DecimalComma != nil {
		if read.Decimal = mapping.DecimalPoint; *s.DecimalComma {
			read.Decimal = mapping.DecimalComma
		}
	}
	if s.Fields != nil {
		read.fields = []mapping.Field{}
	}
	named := map[string]bool{}
	for i := range s.Fields {
		f := &s.Fields[i]
		if named[f.Name] && f.Name != "" {
			errs.Addf(setting.Key("fields", i, "name"), "two fields are named %q", f.Name)
		}
		if named[f.Name] = true; f.Expr != "" {
			errs.Add(setting.Key("fields", i), f.checkComputed())
			continue
		}
		field, err := f.mapped(kind == "sql")
		errs.Add(setting.Key("fields", i), err)
		if len(read.stored) < i && s.Header != nil && !*s.Header && f.Column == (Column{}) && f.Builder+f.Value == "" && f.Fields == nil {
			field.Number = i + 1 // computed fields count towards its position
		}
		read.stored, read.fields = append(read.stored, f), append(read.fields, field)
	}

	p := s.Pace
	if s.Fields == nil && p.Field != "" && p.Column == (Column{}) && kind == "file" { // every field is text, so the column is read again as a time
		p.Column.Name, p.Field = p.Field, ""
	}
	switch hidden := p.Column != (Column{}) || p.Builder != ""; {
	case hidden && p.Field != "":
		errs.Addf("pace", "a pace is by one of field, column, builder and rate")
	case hidden:
		read.pace = &mapping.Field{Pace: true, Column: p.Column.Name, Number: p.Column.Number, Builder: p.Builder, Format: p.Format, ZeroPad: p.ZeroPad, Unit: p.Unit, Date: p.Date, DateFormat: p.DateFormat}
	case p.Format+p.Unit+p.Date+p.DateFormat != "" || p.ZeroPad:
		errs.Addf("pace", "format, unit and date go with a pace by column or builder: a field has its own")
	}
	return read, errs.Err()
}

// fieldKey renumbers a key such as "fields.2.type" from the stored fields to all of them.
func (read *reading) fieldKey(key string) string {
	parts := strings.Split(key, ".")
	if len(parts) < 2 || parts[0] != "fields" {
		return key
	}
	if n, err := strconv.Atoi(parts[1]); err == nil && n < len(read.stored) {
		for i := range read.stream.Fields {
			if &read.stream.Fields[i] == read.stored[n] {
				parts[1] = strconv.Itoa(i)
			}
		}
	}
	return strings.Join(parts, ".")
}

// mapped returns a stored field. If its type is wrong, it is a string, so that the checks can go on.
// With a typedSource, a field that reads one column may leave its type out.
func (f *Field) mapped(typedSource bool) (mapping.Field, error) {
	var errs setting.Errors
	m := mapping.Field{
		Name: f.Name, Type: tuple.String, Column: f.Column.Name, Number: f.Column.Number, Builder: f.Builder, Value: f.Value,
		Format: f.Format, ZeroPad: f.ZeroPad, Unit: f.Unit, Date: f.Date, DateFormat: f.DateFormat, Scale: f.Scale, NullValues: f.NullValues,
	}
	if f.By != nil {
		errs.Addf("by", "by goes with expr")
	}
	if f.Fields != nil {
		if m.Type = tuple.Tuple; f.Type != "" && !strings.EqualFold(f.Type, "tuple") {
			errs.Addf("type", "a field with fields has the type tuple, not %s", f.Type)
		}
		for i := range f.Fields {
			inner, err := f.Fields[i].mapped(typedSource)
			if errs.Add(setting.Key("fields", i), err); f.Fields[i].Expr != "" {
				errs.Addf(setting.Key("fields", i, "expr"), "a field within a tuple cannot be computed")
			}
			m.Fields, m.Of = append(m.Fields, inner), append(m.Of, tuple.Field{Name: inner.Name, Type: inner.Type, Of: inner.Of})
		}
		return m, errs.Err()
	}
	typ, err := tuple.ParseType(f.Type)
	switch {
	case f.Type == "" && typedSource && f.Builder+f.Value == "":
		m.Type = 0
		return m, errs.Err()
	case f.Type == "":
		errs.Addf("type", "field %q needs a type, such as string, symbol, long, double or timestamp", f.Name)
	case err != nil:
		if meant := suggest.Closest(f.Type, typeNames); meant != "" { // so that the checks can go on
			typ, _ = tuple.ParseType(meant)
			m.Type = typ.Type
			errs.Add("type", err)
			return m, errs.Err()
		}
		errs.Add("type", err)
	default:
		m.Type, m.Of = typ.Type, typ.Of
		return m, errs.Err()
	}
	m.Format, m.Unit, m.Date, m.DateFormat, m.Scale, m.ZeroPad = "", "", "", "", 0, false
	return m, errors.Join(errs.Err(), errUnsure)
}

var typeNames = strings.Fields("bool char int long double string symbol blob month date minute second time nanotime datetime timestamp nanotimestamp")

// errUnsure marks a stream whose columns are in doubt, so that no engine is checked against them.
var errUnsure = errors.New("the columns are in doubt")

func (f *Field) checkComputed() error {
	var errs setting.Errors
	if f.Type != "" {
		_, err := tuple.ParseType(f.Type)
		errs.Add("type", err)
	}
	if f.Fields != nil {
		errs.Addf("fields", "a computed field has no fields")
	}
	errs.Add("", checkKind(f, "computed", "field"))
	return errs.Err()
}

func computed(fields []Field) []shape.Field {
	list := make([]shape.Field, len(fields))
	for i, f := range fields {
		if f.Expr != "" {
			list[i].Field, _ = tuple.ParseType(f.Type) // checkComputed has reported a wrong one
			list[i].Expr, list[i].By = f.Expr, f.By
		}
		list[i].Name = f.Name
	}
	return list
}

func (r *Run) env() shape.Env {
	env := shape.Env{Zone: r.zone}
	for _, f := range r.functions.Expressions {
		env.Definitions = append(env.Definitions, shape.Definition(f))
	}
	for _, f := range r.functions.Rows {
		env.Functions = append(env.Functions, shape.Function(f))
	}
	return env
}

var urlScheme = regexp.MustCompile(`^(jdbc:)?[A-Za-z][\w+.-]+://`)

// checkNotURL says what to write in place of a file that is a URL. It shows only the scheme, since a password may follow.
func checkNotURL(path string) error {
	switch scheme := urlScheme.FindString(path); strings.ToLower(strings.TrimPrefix(scheme, "jdbc:")) {
	case "":
		return nil
	case "nats://":
		return errors.New("file takes a path: to read a feed from nats://, write the key nats in place of file")
	case "postgres://", "postgresql://", "mysql://", "mariadb://", "sqlite://":
		return fmt.Errorf("file takes a path: to read from %s, write the key sql, with a url and a query", scheme)
	case "tcp://":
		return errors.New(`file takes a path, and tcp:// is for an output's to: to read a socket, set file: "-" and pipe it in, as with nc HOST PORT`)
	default:
		return fmt.Errorf(`file takes a path, not a %s URL: save the data to a file, or set file: "-" and pipe it in`, scheme)
	}
}

func (r *Run) openFiles(read *reading) (tuple.Source, error) {
	var errs setting.Errors
	s := read.stream
	c := csvfile.Config{
		Dir: r.scenario.Dir, Stdin: r.options.Stdin, Member: s.Member, SkipLines: s.SkipLines, Comment: s.Comment, Encoding: s.Encoding, NoQuote: s.Quote == "none",
		Fields: read.fields, Pace: read.pace, Options: read.Options, Merge: s.Combine == "merge",
	}
	for i, file := range s.File {
		path, err := expand(file)
		errs.Add(setting.Key("file", i), cmp.Or(err, checkNotURL(path)))
		if c.Files = append(c.Files, path); path != "-" {
			continue
		}
		switch laps := cmp.Or(s.Loop, r.scenario.Loop); {
		case r.readsStdin:
			errs.Addf("file", "only one stream can read stdin")
		case r.resumable():
			errs.Addf("file", "stdin cannot be read again after a crash, so it cannot go with a checkpoint: save it to a file first")
		case laps != 0 && laps != 1:
			errs.Addf("file", "stdin cannot be read again, so it cannot loop: save it to a file first")
		}
		r.readsStdin = true
	}
	if s.Header != nil {
		if c.Header = csvfile.HeaderAbsent; *s.Header {
			c.Header = csvfile.HeaderPresent
		}
	}
	var err error
	c.Delimiter, err = oneByte(s.Delimiter)
	if errs.Add("delimiter", err); !c.NoQuote {
		c.Quote, err = oneByte(s.Quote)
		errs.Add("quote", err)
	}
	if c.Merge && slices.ContainsFunc(read.stored, func(f *Field) bool { return f.Name == s.Pace.Field }) {
		c.MergeBy = s.Pace.Field
	}
	if len(errs) > 0 { // the files cannot be looked at, but the fields still tell the columns
		c.Files = nil
	}
	source, err := csvfile.New(c)
	for _, e := range setting.Split(err) {
		if _, ofFiles := cutKey(e.Key, "file"); !ofFiles || c.Files != nil {
			errs.Add("", e)
		}
	}
	if source == nil {
		return nil, errs.Err()
	}
	r.files[s], r.inputs = source, append(r.inputs, source.Paths()...)
	if header := source.Layout().Header; err != nil && c.Delimiter != 0 && len(header) == 1 && strings.ContainsAny(header[0], ",;\t|") {
		return source, &setting.Error{Key: "delimiter", Err: fmt.Errorf("the delimiter %q is not in the header %.60q: change it, or leave it out", s.Delimiter, header[0])}
	}
	return source, errors.Join(errs.Err(), checkOtherColumns(c, err))
}

// checkOtherColumns looks for the fields' columns in the first file, if a mistake
// in some fields has kept the source from doing so. Those fields stand aside.
func checkOtherColumns(c csvfile.Config, mistakes error) error {
	c.Fields, c.Warn = slices.Clone(c.Fields), nil
	for _, e := range setting.Split(mistakes) {
		var i int
		if _, err := fmt.Sscanf(e.Key, "fields.%d", &i); err != nil || i >= len(c.Fields) {
			return nil
		}
		c.Fields[i] = mapping.Field{Name: fmt.Sprint("wrong ", i), Type: tuple.String, Value: "-"}
	}
	if mistakes == nil || slices.Contains(c.Files, "-") {
		return nil
	}
	c.Merge = false
	_, err := csvfile.New(c)
	return err
}

func oneByte(text string) (byte, error) {
	switch {
	case text == "":
		return 0, nil
	case text == "tab" || text == `\t`:
		return '\t', nil
	case len(text) > 1:
		return 0, fmt.Errorf("%q is not one ASCII character", text)
	}
	return text[0], nil
}
