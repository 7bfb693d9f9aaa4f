// Package report writes the page of --report: one HTML file, with no outside
// reference, that charts the tables of one or more runs.
//
// A Run is filled through sinks while the scenario plays. It keeps a bounded
// summary, not the rows, and nothing in it depends on the wall clock or on how
// rows were batched, so the same scenario gives the same page.
package report

import (
	_ "embed"
	"html/template"
	"io"
	"strconv"
	"time"

	"github.com/tickreplay/tickreplay/cmd/internal/compare"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

// Differences is how many differences of one expected file a page has room for.
const Differences = 200

// A Run gathers what the page shows of one scenario. Its sinks are for one goroutine.
type Run struct {
	name    string
	zone    *time.Location
	tables  []*table
	rates   []*rate
	checks  []check
	failure string
	resumed int64
}

// A check is the comparison with one expected file.
type check struct {
	File string
	compare.Result
}

// NewRun returns an empty Run whose instants are shown in zone. Nil is UTC.
func NewRun(name string, zone *time.Location) *Run { return &Run{name: name, zone: zone} }

// A Table describes the rows of one chart.
type Table struct {
	Name   string
	Schema tuple.Schema
	// Keys are the columns that name a row. The first temporal one is the time,
	// and the others make up the choice of key. What they leave open is taken
	// from the schema: its first temporal column, and its first symbol.
	Keys []int
	// Revised says that a row replaces the one before it with the same time and
	// key, as an engine's early results do.
	Revised bool
}

// Table adds a chart, and returns the sink for its rows.
func (r *Run) Table(t Table) tuple.Sink {
	r.tables = append(r.tables, newTable(t, r.zone))
	return r.tables[len(r.tables)-1]
}

// Stream adds a stream to the chart of the feed's rate, and returns the sink that counts its rows.
func (r *Run) Stream(name string) tuple.Sink {
	r.rates = append(r.rates, &rate{name: name})
	return r.rates[len(r.rates)-1]
}

// Compared adds the result of a comparison. Its differences are listed, and marked on the charts.
func (r *Run) Compared(expectedFile string, result compare.Result) {
	r.checks = append(r.checks, check{expectedFile, result})
}

// Resumed notes that so many rows were sent before a checkpoint, and so are not on the page.
func (r *Run) Resumed(rows int64) { r.resumed = rows }

// Failed notes the error that ended the run early.
func (r *Run) Failed(err error) { r.failure = err.Error() }

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// page is what the template is given. Charts goes into it as JSON.
type page struct {
	Title  string
	Style  template.CSS
	Script template.JS
	Runs   []section
	Charts []chart
}

// A section is one run on the page.
type section struct {
	Name, Verdict, Failure string
	Sent, Written, Resumed int64
	Checks                 []check
	Cards                  []card
}

// A card is the frame around one chart.
type card struct {
	Title   string
	Rows    int64
	Notes   []string
	Chart   int // in page.Charts, or -1
	Columns []string
	First   [][]string
}

// Write writes the page of the runs.
func Write(w io.Writer, runs ...*Run) error {
	p := page{Title: strconv.Itoa(len(runs)) + " scenarios", Style: template.CSS(pageCSS), Script: template.JS(pageJS), Charts: []chart{}}
	for _, r := range runs {
		p.Runs = append(p.Runs, r.section(&p))
	}
	if len(runs) == 1 {
		p.Title = runs[0].name
	}
	t, err := template.New("page").Funcs(template.FuncMap{"count": count, "clip": clip}).Parse(pageHTML)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

func (r *Run) section(p *page) section {
	s := section{Name: r.name, Verdict: r.verdict(), Failure: r.failure, Checks: r.checks, Resumed: r.resumed}
	add := func(c card, drawn chart) {
		if c.Chart = -1; len(drawn.Series) > 0 && len(drawn.Panels) > 0 {
			c.Chart, p.Charts = len(p.Charts), append(p.Charts, drawn)
		}
		s.Cards = append(s.Cards, c)
	}
	for _, t := range r.tables {
		s.Written += t.rows
		add(t.draw(r.checks))
	}
	for _, stream := range r.rates {
		s.Sent += stream.rows
	}
	if s.Sent > 0 {
		add(drawRates(r.rates, r.zone))
	}
	return s
}

func (r *Run) verdict() string {
	if r.failure != "" {
		return "error"
	}
	verdict := ""
	for _, c := range r.checks {
		if verdict = "passed"; !c.OK() {
			return "failed"
		}
	}
	return verdict
}

// count prints a number that is not negative with its thousands apart.
func count(n int64) string {
	text := strconv.FormatInt(n, 10)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
