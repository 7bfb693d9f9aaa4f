package golden

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/lipgloss"

	"github.com/tickreplay/tickreplay/cmd/internal/compare"
)

// shown is how many differences of one file are printed.
const shown = 10

// A Printer writes outcomes for people: in colour on a terminal, and otherwise
// as the same text with no escape codes.
type Printer struct {
	w                             io.Writer
	good, bad, faint, loud, plain lipgloss.Style
}

// NewPrinter returns a Printer to w.
func NewPrinter(w io.Writer) *Printer {
	plain := lipgloss.NewRenderer(w).NewStyle()
	return &Printer{
		w: w, plain: plain, faint: plain.Faint(true), loud: plain.Bold(true),
		good: plain.Foreground(lipgloss.Color("2")), bad: plain.Foreground(lipgloss.Color("1")),
	}
}

const indent = "        "

// Print writes one line for a test that passed, and the reasons too for one that did not.
func (p *Printer) Print(o *Outcome) {
	status := o.Status()
	label := map[Status]string{Passed: "ok", Updated: "updated", Failed: "FAIL", Broken: "ERROR"}[status]
	style, rows := p.bad.Bold(true), ""
	if status <= Updated {
		style, rows = p.good, p.faint.Render("  "+plural(o.rows(), "row"))
	}
	fmt.Fprintf(p.w, "%s%s%s%s\n", style.Render(label), indent[len(label):], Safe(o.Path), rows)
	for _, line := range p.reasons(o) {
		fmt.Fprintln(p.w, strings.TrimRight(indent+line, " "))
	}
}

// Reasons returns, as plain text, what Print writes below a test's name.
func (o *Outcome) Reasons() string {
	return strings.TrimSpace(strings.Join(NewPrinter(io.Discard).reasons(o), "\n"))
}

func (p *Printer) reasons(o *Outcome) (lines []string) {
	if o.Err != nil {
		for line := range strings.Lines(o.Err.Error()) {
			lines = append(lines, Safe(strings.TrimSuffix(line, "\n")))
		}
	}
	for _, c := range o.Checks {
		switch c.Status() {
		case Passed:
		case Failed:
			lines = append(append(lines, Safe(c.Summary())), p.details(&c)...)
		default:
			lines = append(lines, Safe(c.Summary()))
		}
	}
	return lines
}

func (p *Printer) details(c *Check) []string {
	list := c.Result.Differences[:min(shown, len(c.Result.Differences))]
	if len(list) == 0 {
		return nil
	}
	lines := []string{""}
	for rest := list; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Table == rest[0].Table {
			n++
		}
		lines, rest = append(lines, p.table(rest[:n])...), rest[n:]
	}
	if more := c.Result.Count() - int64(len(list)); more > 0 {
		lines = append(lines, p.faint.Render(fmt.Sprintf("and %d more", more)))
	}
	lines = append(lines, "")
	if c.Hint != "" {
		lines = append(lines, Safe(c.Hint), "")
	}
	return lines
}

// A cell is padded before it is coloured, so the columns line up either way.
type cell struct {
	text  string
	style lipgloss.Style
}

// table lays out differences of one table. As in a diff, - is the expected row and + the output's.
func (p *Printer) table(list []compare.Difference) []string {
	head := []cell{{Safe(list[0].Table), p.faint}, {"line", p.faint}, {"", p.faint}}
	for _, name := range list[0].Columns {
		head = append(head, cell{Safe(name), p.faint})
	}
	rows := [][]cell{head}
	for _, d := range list {
		kind, line := cell{d.Kind.String(), p.loud}, cell{strconv.FormatInt(d.Line, 10), p.faint}
		switch d.Kind {
		case compare.Missing:
			rows = append(rows, p.row(kind, line, cell{"-", p.bad}, d.Expected, d))
		case compare.Extra:
			rows = append(rows, p.row(kind, cell{}, cell{"+", p.good}, d.Got, d))
		case compare.Moved:
			rows = append(rows, append(p.row(kind, line, cell{"~", p.plain}, d.Got, d), cell{fmt.Sprint("came as row ", d.Row), p.faint}))
		case compare.Changed:
			rows = append(rows, p.row(kind, line, cell{"-", p.bad}, d.Expected, d), p.row(cell{}, cell{}, cell{"+", p.good}, d.Got, d))
		}
	}
	return layOut(rows)
}

// row leaves out of a changed row's second line the cells that are the same.
func (p *Printer) row(kind, line, sign cell, texts []string, d compare.Difference) []cell {
	cells := []cell{kind, line, sign}
	for i, text := range texts {
		switch {
		case d.Differs[i]:
			cells = append(cells, cell{Safe(clip(text, 200)), sign.style.Bold(true)})
		case d.Kind != compare.Changed:
			cells = append(cells, cell{Safe(clip(text, 40)), sign.style})
		case sign.text == "-":
			cells = append(cells, cell{Safe(clip(text, 40)), p.plain})
		default:
			cells = append(cells, cell{})
		}
	}
	return cells
}

func layOut(rows [][]cell) (lines []string) {
	var widths []int
	for _, row := range rows {
		for i, c := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], lipgloss.Width(c.text))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, c := range row {
			if c.text != "" {
				line.WriteString(c.style.Render(c.text))
			}
			line.WriteString(strings.Repeat(" ", widths[i]-lipgloss.Width(c.text)+2))
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return lines
}

// Total writes how many tests had each status.
func (p *Printer) Total(outcomes []*Outcome) {
	var counts [Broken + 1]int64
	for _, o := range outcomes {
		counts[o.Status()]++
	}
	var parts []string
	for status, words := range [...]string{Passed: "passed", Updated: "updated", Failed: "failed", Broken: "could not run"} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprint(counts[status], " ", words))
		}
	}
	style := p.good
	if slices.Max(counts[Failed:]) > 0 {
		style = p.bad
	}
	fmt.Fprintln(p.w, style.Bold(true).Render(plural(int64(len(outcomes)), "test")+": "+strings.Join(parts, ", ")))
}

func plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func clip(text string, most int) string {
	if utf8.RuneCountInString(text) > most {
		return string([]rune(text)[:most-1]) + "…"
	}
	return text
}

// Safe spells out whatever a terminal would act on, or would not show.
func Safe(text string) string {
	var safe strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsPrint(r) && (r != utf8.RuneError || size > 1) {
			safe.WriteRune(r)
		} else {
			quoted := strconv.QuoteToASCII(text[:size])
			safe.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return safe.String()
}
