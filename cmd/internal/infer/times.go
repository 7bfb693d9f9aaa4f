package infer

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tickreplay/tickreplay/feedsim/mapping"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/civil"
	"github.com/tickreplay/tickreplay/timestampfmt"
)

var (
	timeName  = regexp.MustCompile(`(?i:time|date|stamp|epoch|unix|day$|时间|日期|交易日)|(^|[^A-Za-z])(?i:ts|t|dt|at|ms|millis|nanos|seconds|secs?)($|[^A-Za-z])|[a-z](Ts|At)$`)
	otherName = regexp.MustCompile(`id$|expir|maturity|settle|delta|latency|duration|millisec`)
)

func (c *column) namedAsTime() bool {
	return timeName.MatchString(c.header) && !otherName.MatchString(c.key)
}

func (c *column) namedAsDate() bool {
	return strings.HasSuffix(c.key, "date") || strings.HasSuffix(c.key, "day") && !strings.HasSuffix(c.key, "ofday")
}

// spellings returns the ways to read a column as a date or an instant, or if it is text, as a time of day.
// A number is given the benefit of the doubt only if likely is set.
func (c *column) spellings(likely bool) []spelling {
	var all []spelling
	if c.filled == 0 || c.isNumber() && !likely {
		return nil
	}
	for _, text := range []string{c.examples[0], c.examples[len(c.examples)/2], c.examples[len(c.examples)-1]} { // one may be a bad cell
		for _, s := range textSpellings(text) {
			if !slices.Contains(all, s) {
				all = append(all, s)
			}
		}
	}
	if c.isNumber() && c.shortest == 6 && c.longest == 6 && c.namedAsDate() {
		all = append(all, patterned(day, "yyMMdd"), patterned(day, "ddMMyy"), patterned(day, "MMddyy"))
	}
	if c.isNumber() {
		all = append(all, c.epochSpellings()...)
	}
	return all
}

// mostTimes is how many columns are tried as times. Each try reads all the rows again.
const mostTimes = 64

// findTimes finds the columns that are times, and among them the one that paces the stream.
func (t *table) findTimes() error {
	var told []*column
	for _, name := range t.Time {
		c, err := t.find("--time", name)
		if err != nil {
			return err
		}
		told = append(told, c)
	}
	unnamed := !slices.ContainsFunc(t.columns, (*column).namedAsTime)
	tried := 0
	for _, c := range t.columns {
		isTold := slices.Contains(told, c)
		spellings := c.spellings(unnamed && !c.counts() && !otherName.MatchString(c.key) || c.namedAsTime() || isTold)
		if tried += min(len(spellings), 1); tried > mostTimes && !isTold {
			continue
		}
		var err error
		if c.when, err = t.best(c.candidates(spellings)); err != nil {
			return err
		}
	}
	parts, err := t.chooseParts(told, unnamed)
	if err != nil {
		return err
	}
	if len(parts) > 0 {
		if err := t.readTime(parts); err != nil {
			return err
		}
	}
	for _, c := range t.columns {
		// Beside the time itself, a number is one too only if its name, or the same fine unit, says so.
		sure := c.when != nil && (!c.isNumber() || c.namedAsTime() || t.time != nil && c.when.unit == t.time.Unit && c.when.digits > 0)
		if c != t.time && !c.joined && sure && c.when.bad == 0 {
			t.adopt(c, c.when)
		}
	}
	switch {
	case t.time == nil && t.TimeFormat+t.Unit+t.Date+t.OutOfOrder != "":
		return optionErrorf("no column of %s was found to be a time: name it with --time", t.paths[0])
	case t.time == nil && t.Rate == 0 && t.rows > 0:
		t.doubt(false, "no column was found to be a time, so all rows are due at once: give --time with --time-format or --unit, or give --rate")
	}
	return nil
}

// chooseParts returns the column of the stream's time, or those of its date and its time of day.
func (t *table) chooseParts(told []*column, unnamed bool) ([]*column, error) {
	first := func(p part) *column {
		var best *column
		rank := func(c *column) []int {
			return []int{count(otherName.MatchString(c.key)), count(c.filled < t.rows), count(c.key != "actionday"), count(unnamed && c.when.unit == "s")}
		}
		for _, c := range t.columns {
			if c.when != nil && c.when.holds() == p && (best == nil || slices.Compare(rank(c), rank(best)) < 0) {
				best = c
			}
		}
		return best
	}
	whole, date, ofDay := first(instant), first(day), first(clock)
	if date != nil && otherName.MatchString(date.key) {
		date = nil
	}
	if whole != nil && otherName.MatchString(whole.key) && ofDay != nil {
		whole = nil
	}
	for _, c := range t.columns {
		likely := told == nil && whole == nil && ofDay == nil &&
			(c.namedAsTime() && !c.namedAsDate() || t.layout.Header == nil && c.number == 1 && date == nil && !c.counts() && (c.most > 10_000 || c.fractional) && c.falls*10 <= c.rises)
		if c.when == nil && c.isNumber() && (likely || slices.Contains(told, c)) {
			var err error
			if c.when, err = t.best(c.candidates(c.clockSpellings())); err != nil {
				return nil, err
			}
			if c.when != nil {
				ofDay = c
			}
		}
	}
	switch {
	case told != nil:
		return told, nil
	case date != nil && ofDay != nil && (whole == nil || min(date.number, ofDay.number) < whole.number):
		return []*column{date, ofDay}, nil
	case cmp.Or(whole, ofDay, date) != nil:
		return []*column{cmp.Or(whole, ofDay, date)}, nil
	}
	if i := slices.IndexFunc(t.columns, (*column).namedAsTime); i >= 0 && t.TimeFormat+t.Unit != "" {
		return t.columns[i : i+1], nil
	}
	return nil, nil
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// holds is the trial's part, except that texts which all show midnight are dates.
func (r *trial) holds() part {
	if r.part == instant && r.unit == "" && !r.clockShown && r.whole && r.values > 1 {
		return day
	}
	return r.part
}

// readTime makes a field of the stream's time.
func (t *table) readTime(parts []*column) error {
	c := parts[len(parts)-1]
	r, candidates := c.when, []candidate(nil)
	switch {
	case t.TimeFormat+t.Unit != "":
		told, err := t.toldCandidate(parts)
		if err != nil {
			return err
		}
		candidates = []candidate{told}
	case len(parts) == 2:
		candidates = t.joinedCandidates(parts[0], c)
	}
	if candidates != nil || len(parts) == 2 {
		var err error
		if r, err = t.best(candidates); err != nil {
			return err
		}
	}
	if r == nil && t.TimeFormat+t.Unit != "" {
		failed, _ := t.try(candidates[0].spelling, candidates[0].field) // as best has just done
		if failed.firstFault != nil {
			return failed.firstFault
		}
		r = failed
	}
	if r == nil {
		return optionErrorf("%s: the time in column %d cannot be read: give --time-format or --unit", t.paths[0], c.number)
	}
	if len(parts) == 2 {
		parts[0].joined, c.Name = true, "time"
	}
	t.time, c.when = c, r
	if err := t.addMilliseconds(); err != nil {
		return err
	}
	if t.adopt(c, c.when); r.bad > 0 {
		t.doubt(false, "%d rows have no readable time, and stop a run unless --rejects FILE sets them aside; the first is %v", r.bad, r.firstFault)
	}
	// A spreadsheet counts days from 1900, so that its years 2000 to 2050 look like seconds around noon.
	if t.Unit == "" && r.part == clock && r.unit == "s" && c.fractional && c.least > 36526 && c.most < 55000 && c.most-c.least < 400 && len(c.examples[0]) > len("45306.3958") {
		t.doubt(true, "%s may be seconds from midnight or a spreadsheet's days: give --unit s, or export the column as ISO 8601", c.examples[0])
	}
	if s, _ := c.unpaddedClock(); s.zeroPad && r.field.Unit != "" && t.Unit == "" && (r.part == clock || r.field.Date != "") {
		other, err := t.try(s, c.candidates([]spelling{s})[0].field)
		if err != nil {
			return err
		}
		if other.bad == 0 {
			c.note = fmt.Sprintf("CHECK THIS: format: %s with zeroPad: true fits too", s.format)
			t.doubt(false, "%s is taken as a count of %s from midnight, but may be a clock without its leading zeros; say which with --unit %[2]s or --time-format %s", c.examples[0], r.field.Unit, s.format)
		}
	}
	return t.addDate()
}

// toldCandidate returns the reading that --time-format or --unit asks for.
func (t *table) toldCandidate(parts []*column) (candidate, error) {
	c := parts[len(parts)-1]
	s := counted(instant, max(0, slices.Index(units, t.Unit)))
	if t.TimeFormat != "" {
		pattern, err := timestampfmt.Compile(t.TimeFormat, timestampfmt.Strict)
		if err != nil {
			return candidate{}, optionErrorf("--time-format: %w", err)
		}
		switch s = patterned(instant, t.TimeFormat); {
		case !pattern.HasDate():
			s.part = clock
			s.zeroPad = c.isNumber() && !c.fractional && c.shortest < len(s.format) && !c.padded && packedPattern.MatchString(s.format)
		case !pattern.HasClock():
			s.part = day
		}
	} else if c.most < civil.SecondsPerDay*math.Pow10(s.digits) {
		s.part = clock
	}
	told := c.candidates([]spelling{s})[0]
	switch date := parts[0]; {
	case len(parts) == 1:
	case s.part == instant && s.format != "":
		told.field.Number, told.field.Builder = 0, t.placeholder(date)+" "+t.placeholder(c)
	case s.part == day && c.when != nil:
		told = c.candidates([]spelling{c.when.spelling})[0]
		told.part, told.field.Date, told.field.DateFormat = instant, t.placeholder(date), s.format
	case s.part == clock && date.when != nil && date.when.rival == nil:
		told.part, told.field.Date, told.field.DateFormat = instant, t.placeholder(date), date.when.format
	default:
		return told, optionErrorf("the time is in columns %d and %d of %s: give --time-format for both, with a space between", date.number, c.number, t.paths[0])
	}
	return told, nil
}

// joinedCandidates returns the ways to read a date and a time of day from two columns.
func (t *table) joinedCandidates(date, ofDay *column) []candidate {
	var built, dated []candidate
	if ofDay.when == nil {
		return nil
	}
	for _, d := range date.spellings(true) {
		for _, c := range append(ofDay.spellings(false), ofDay.when.spelling) {
			if c.part != clock || d.unit != "" {
				continue
			}
			s := spelling{part: instant, digits: c.digits}
			if d.part == day && c.unit == "" && d.isISO() == c.isISO() {
				built = append(built, candidate{s, mapping.Field{Builder: t.placeholder(date) + " " + t.placeholder(ofDay), Format: strings.TrimSpace(d.format + " " + c.format), ZeroPad: c.zeroPad}})
			}
			// This reads what no one pattern does: a count from midnight, or a fraction that only some rows have.
			dated = append(dated, candidate{s, mapping.Field{Number: ofDay.number, Format: c.format, ZeroPad: c.zeroPad, Unit: c.unit, Date: t.placeholder(date), DateFormat: d.format}})
		}
	}
	return append(built, dated...)
}

// addMilliseconds joins in a column that counts the time's milliseconds, as CTP's UpdateMillisec does.
func (t *table) addMilliseconds() error {
	c, r := t.time, t.time.when
	ms := t.playing([]string{"updatemillisec", "millisec", "milliseconds", "最后修改毫秒"}, func(c *column) bool { return c.numbers == t.rows && c.least >= 0 && c.most < 1000 })
	if ms == nil || r.digits > 0 || r.part == day || t.TimeFormat+t.Unit != "" || len(c.examples[0]) != len("09:30:00") {
		return nil
	}
	f := mapping.Field{Builder: cmp.Or(r.field.Builder, t.placeholder(c)) + "." + t.placeholder(ms), Format: "HH:mm:ss.S"}
	if r.part == instant {
		f.Format = "yyyyMMdd " + f.Format
	}
	t.config.Dialect = timestampfmt.Java // in which S counts milliseconds, so that .50 is not half a second
	finer, err := t.try(spelling{part: r.part}, f)
	if err == nil && finer.bad <= r.bad && finer.least-r.least < civil.NanosPerSecond && finer.least >= r.least {
		c.when, c.Name, ms.joined = finer, "time", true
	} else {
		t.config.Dialect = timestampfmt.Strict
	}
	return err
}

// adopt makes a column the field of a trial, with the coarsest type that loses nothing.
func (t *table) adopt(c *column, r *trial) {
	name := c.Name
	c.Field = r.field
	finer := r.finer || r.digits > 3 || !t.whole && c.fractional && r.field.Unit != ""
	switch c.Name = name; {
	case r.part == day:
		c.Type = tuple.Date
	case r.part == clock && !finer:
		c.Type = tuple.Time
	case r.part == instant && !finer:
		c.Type = tuple.Timestamp
	}
	if r.rival == nil {
		return
	}
	chosen, other := cmp.Or(r.field.DateFormat, r.field.Format), cmp.Or(r.rival.field.DateFormat, r.rival.field.Format)
	c.note = fmt.Sprintf("CHECK THIS: day and month cannot be told apart, and %q fits too", other)
	// Nobody who writes dots puts the month first.
	t.doubt(c == t.time && !strings.HasPrefix(chosen, "dd.MM.yyyy"), "day and month cannot be told apart: the dates fit both %q, which is assumed, and %q; say which with --time-format", chosen, other)
}

var dateInName = regexp.MustCompile(`(?:^|\D)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:\D|$)`)

// addDate puts a time of day on the day that --date or the file's name gives.
func (t *table) addDate() error {
	c, date := t.time, t.Date
	if !c.Type.IsTimeOfDay() {
		if date != "" {
			return optionErrorf("--date is for times of day, and those of %s have a date", t.paths[0])
		}
		return nil
	}
	if m := dateInName.FindStringSubmatch(filepath.Base(t.paths[0])); m != nil && date == "" {
		if _, err := time.Parse("20060102", m[1]+m[2]+m[3]); err == nil {
			date, c.note = strings.Join(m[1:], "-"), "the date is from the file's name"
		}
	}
	if date != "" {
		if c.Date, c.Type = date, c.Type+tuple.Timestamp-tuple.Time; c.Type == tuple.Timestamp && c.when.finer {
			c.Type = tuple.NanoTimestamp
		}
	}
	return nil
}
