package infer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tickreplay/tickreplay/feedsim/mapping"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/timestampfmt"
)

// A line is one line of YAML, and a comment after it.
type line struct{ text, comment string }

type page struct{ strings.Builder }

func (p *page) add(indent string, lines ...line) {
	for _, l := range lines {
		// A comment quotes the data, which must not be able to end it.
		comment := strings.Map(func(r rune) rune {
			if unicode.IsPrint(r) {
				return r
			}
			return '?'
		}, l.comment)
		switch {
		case comment == "":
			p.WriteString(indent + l.text + "\n")
		case l.text == "":
			p.WriteString(indent + "# " + comment + "\n")
		default:
			fmt.Fprintf(p, "%-30s  # %s\n", indent+l.text, comment)
		}
	}
}

var plainText = regexp.MustCompile(`^[\pL_/][\pL\pN_./-]*$`)

// scalar returns a text as YAML, in which it stays text.
func scalar(text string) string {
	if plainText.MatchString(text) && !slices.Contains([]string{"null", "true", "false"}, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

func pair(key, value string) string { return key + ": " + scalar(value) }

func write(tables []*table, o *Options) (string, error) {
	var p page
	p.add("", line{comment: "Replay this with: tickreplay run FILE. Paths are relative to this file."}, line{text: "version: 1"},
		line{pair("zone", cmp.Or(o.Zone, "UTC")), "of times that give no offset, and for printing; America/New_York is one"},
		line{"speed: max", "no waiting; 1 is real time, and 10 is ten times as fast"})
	if o.Bars {
		p.add("", line{"flush: true", "at the end, also write the bars that are still open"})
	}
	p.add("", line{text: "streams:"})
	for _, t := range tables {
		if err := t.writeStream(&p); err != nil {
			return "", err
		}
	}
	var results []string
	if o.Bars {
		p.add("", line{text: "engines:"})
	}
	for _, t := range tables {
		if results = append(results, scalar(t.name)); t.bars != nil {
			t.writeBars(&p)
			results[len(results)-1] = scalar(t.bars.name)
		}
	}
	expect := tables[0].name + ".expected.csv"
	p.add("", line{text: "outputs:"},
		line{"  - from: [" + strings.Join(results, ", ") + "]", "to stdout; to: FILE writes a file"},
		line{"    " + pair("expect", expect), "tickreplay test compares with this, and test --update writes it"})
	return p.String(), nil
}

func (t *table) writeStream(p *page) error {
	const indent = "    "
	p.add("  - ", line{pair("name", t.name), t.summary()})
	var files []line
	for _, path := range t.paths {
		path, err := t.relative(path)
		if err != nil {
			return err
		}
		files = append(files, line{text: scalar(filepath.ToSlash(path))})
	}
	if len(files) == 1 {
		p.add(indent+"file: ", files...)
	} else {
		p.add(indent, line{"combine: merge", "the files are laid out alike, and are merged by time"}, line{text: "file:"})
		p.add(indent+"  - ", files...)
	}
	p.add(indent, t.settings()...)
	if t.Filter != "" {
		p.add(indent, line{text: pair("filter", t.Filter)})
	}
	fields := line{text: "fields:"}
	if t.vendor != "" {
		fields.comment = "named after " + t.vendor + ", whose layout this is"
	} else if t.layout.Header == nil {
		fields.comment = "the names are guesses from the values"
	}
	p.add(indent, fields)
	p.add(indent+"  - ", t.fields()...)
	p.add(indent, t.pace())
	if t.group != "" {
		p.add(indent, line{pair("syncGroup", t.group), "the group's streams are merged by time"})
	}
	for _, d := range t.doubts {
		p.add(indent, line{comment: "Note: " + strings.TrimPrefix(d.Text, t.paths[0]+": ")})
	}
	return nil
}

// relative returns a path as the scenario must spell it.
func (t *table) relative(path string) (string, error) {
	if t.Dir == "" || path == "-" || filepath.IsAbs(path) {
		return path, nil
	}
	from, err := filepath.Abs(t.Dir)
	if err != nil {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	if relative, err := filepath.Rel(from, path); err == nil {
		return relative, nil
	}
	return path, nil // on another drive
}

func (t *table) summary() string {
	text := fmt.Sprintf("%d rows", t.rows)
	if t.rows == 1 {
		text = "1 row"
	}
	if !t.whole {
		text = "judged by its first " + text
	}
	if t.time == nil || t.order.first > t.order.last || t.config.Rollover {
		return text
	}
	printer := tuple.NewText(t.config.Zone)
	return fmt.Sprintf("%s, from %s to %s", text, printer.AppendInt(nil, t.time.Type, t.order.first), printer.AppendInt(nil, t.time.Type, t.order.last))
}

// settings returns the keys that say how the file is read.
func (t *table) settings() []line {
	c := &t.config
	lines := []line{{text: fmt.Sprint("header: ", t.layout.Header != nil)}, {text: pair("delimiter", strings.Replace(string(c.Delimiter), "\t", "tab", 1))}}
	for _, l := range []struct {
		set bool
		line
	}{
		{c.Member != "", line{text: pair("member", c.Member)}},
		{c.Encoding != "", line{text: pair("encoding", c.Encoding)}},
		{c.SkipLines > 0, line{text: fmt.Sprint("skipLines: ", c.SkipLines)}},
		{c.Comment != "", line{pair("comment", c.Comment), "lines that start so are no data"}},
		{c.Decimal != mapping.EitherMark, line{text: fmt.Sprint("decimalComma: ", c.Decimal == mapping.DecimalComma)}},
		{c.Dialect == timestampfmt.Java, line{"dialect: java", "S counts milliseconds"}},
		{c.Rollover, line{"rollover: true", "the times pass midnight"}},
	} {
		if l.set {
			lines = append(lines, l.line)
		}
	}
	return lines
}

// hasOwnHeader reports whether a column can be found by its header.
func (t *table) hasOwnHeader(c *column) bool {
	return c.header != "" && !slices.ContainsFunc(t.columns, func(other *column) bool { return other != c && strings.EqualFold(other.header, c.header) })
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// placeholder returns what stands for a column in a template.
func (t *table) placeholder(c *column) string {
	if t.hasOwnHeader(c) && plainName.MatchString(c.header) {
		return "{" + c.header + "}"
	}
	return fmt.Sprint("{", c.number, "}")
}

func (t *table) fields() []line {
	var lines []line
	for _, c := range t.columns {
		if c.joined {
			continue
		}
		keys := []string{pair("name", c.Name), pair("type", c.Type.String())}
		switch {
		case c.Builder != "":
		case !t.hasOwnHeader(c):
			keys = append(keys, fmt.Sprint("column: ", c.number))
		case c.header != c.Name:
			keys = append(keys, pair("column", c.header))
		}
		for _, k := range [][2]string{{"builder", c.Builder}, {"format", c.Format}, {"unit", c.Unit}, {"date", c.Date}, {"dateFormat", c.DateFormat}} {
			if k[1] != "" {
				keys = append(keys, pair(k[0], k[1]))
			}
		}
		if c.ZeroPad {
			keys = append(keys, "zeroPad: true")
		}
		var nulls []string
		for _, word := range c.NullValues {
			nulls = append(nulls, strconv.Quote(word))
		}
		if nulls != nil {
			keys = append(keys, "nullValues: ["+strings.Join(nulls, ", ")+"]")
		}
		note := c.note
		if note == "" && c.plays(prices) && !c.fractional && c.most >= 100_000 {
			note = "if these are fixed-point, give a scale: 4 divides by 10000"
		}
		lines = append(lines, line{"{" + strings.Join(keys, ", ") + "}", note})
	}
	if b := t.bars; b != nil && b.cumulative != nil {
		keys := pair("name", b.volume) + ", " + pair("type", b.cumulative.Type.String()) + ", " + pair("expr", "max(nullFill(deltas("+b.cumulative.Name+"), 0), 0)")
		if b.key != nil {
			keys += ", " + pair("by", b.key.Name)
		}
		lines = append(lines, line{"{" + keys + "}", b.cumulative.Name + " adds up through the day"})
	}
	return lines
}

func (t *table) pace() line {
	switch {
	case t.Rate > 0:
		return line{"pace: {rate: " + strconv.FormatFloat(t.Rate, 'g', -1, 64) + "}", "rows a second"}
	case t.time == nil:
		return line{comment: "pace: {rate: 100} would send 100 rows a second"}
	case t.outOfOrder == "":
		return line{"pace: {" + pair("field", t.time.Name) + "}", "each row is due at its own time"}
	}
	return line{"pace: {" + pair("field", t.time.Name) + ", outOfOrder: " + t.outOfOrder + "}", "for times that step back: send, fail, drop or sort"}
}

func (t *table) writeBars(p *page) {
	const indent = "    "
	b := t.bars
	p.add("  - ", line{text: pair("name", b.name)})
	p.add(indent, line{text: "kind: timeseries"}, line{text: pair("input", t.name)})
	if b.filter != nil {
		p.add(indent, line{"filter: " + strings.Join(b.filter, " and "), b.note})
	}
	p.add(indent, line{text: pair("timeColumn", t.time.Name)})
	if b.key != nil {
		p.add(indent, line{text: pair("keyColumn", b.key.Name)})
	}
	window := b.window
	if notWord.MatchString(window) { // a bare count stays a number
		window = scalar(window)
	}
	p.add(indent, line{text: "windowSize: " + window}, line{text: "step: " + window}, line{"metrics:", "each bar is labelled with its end"})
	for _, metric := range b.metrics() {
		p.add(indent+"  - ", line{text: metric})
	}
}
