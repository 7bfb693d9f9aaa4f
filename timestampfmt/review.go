package timestampfmt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const patternExample = `write letters instead, as in "yyyy-MM-dd HH:mm:ss"`

var (
	strftimeLike = regexp.MustCompile(`^[^A-Za-z%']*(%[-.0-9]*[A-Za-z][^A-Za-z%']*[TZ]?)+$`)
	goLayoutLike = regexp.MustCompile(`2006|15:?04|3:04|01/02|02/01|Jan _?2`)
)

// otherLanguage says so if the pattern looks like strftime's or package time's.
func otherLanguage(pattern string, hasFields bool) string {
	switch {
	case strftimeLike.MatchString(pattern):
		return "this is a strftime format: " + patternExample
	case !hasFields && goLayoutLike.MatchString(pattern):
		return "this is a Go layout: " + patternExample
	}
	return ""
}

// unknownLetter explains a letter that means nothing in a pattern.
func unknownLetter(pattern string, at int) string {
	if reason := otherLanguage(pattern, false); reason != "" {
		return reason
	}
	c := pattern[at]
	fix := fmt.Sprintf("put text in quotes, as in '%c'", c)
	switch c {
	case 'f', 'n', 'N':
		fix = "a fraction of a second is S"
	case 'A', 't':
		fix = "AM or PM is a"
	case 'x', 'O':
		fix = "an offset is X, XX or XXX"
	case 'i', 'I':
		fix = "minutes are mm"
	}
	return fmt.Sprintf("%c is not a pattern letter: %s", c, fix)
}

// review looks for what is legal in Java but is seldom meant. The strict dialect
// mends or refuses the worst of it; all else becomes a warning.
func (p *Pattern) review() error {
	hasFields := p.HasDate() || p.HasClock() || p.HasZone()
	if reason := otherLanguage(p.source, hasFields); reason != "" {
		return p.refuse(0, reason)
	}
	if !hasFields {
		p.warn(0, "the pattern has no field, so every text is 1970-01-01")
	}
	if !p.has("ML") {
		p.reviewMinutes()
	}
	for i := range p.tokens {
		if err := p.reviewToken(i); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pattern) reviewToken(i int) error {
	t := &p.tokens[i]
	written := p.source[t.offset : t.offset+t.count]
	meant := strings.ToLower(written)
	switch {
	case t.is("Y") && !p.has("w"):
		return p.refuse(t.offset, fmt.Sprintf("%s is the year of a week, and the pattern has no week (w): write %s", written, meant))
	case t.is("D") && t.count <= 2 && p.has("ML"):
		return p.refuse(t.offset, fmt.Sprintf("%s is the day of the year: write %s for the day of the month", written, meant))
	case t.is("M") && !p.has("m") && p.joined(i, "HkKh", ":"):
		p.warn(t.offset, fmt.Sprintf("%s is the month: write mm for minutes", written))
	case t.is("S") && !p.has("s") && p.joined(i, "m", ":"):
		p.warn(t.offset, fmt.Sprintf("%s is a part of a second: write ss for seconds", written))
	case t.is("hK") && !p.has("aHk"):
		p.warn(t.offset, fmt.Sprintf("%s counts 12 hours and the pattern has no AM or PM (a): write HH for 24 hours", written))
	}
	return nil
}

// reviewMinutes finds an m that stands where the pattern's missing month belongs.
func (p *Pattern) reviewMinutes() {
	for i := range p.tokens {
		t := &p.tokens[i]
		if !t.is("m") {
			continue
		}
		written := p.source[t.offset : t.offset+t.count]
		meant := strings.ToUpper(written)
		inDate := p.joined(i, "dy", "/", "-", ".")
		switch {
		case inDate && p.strict && t.count <= 2:
			t.letter = 'M'
			p.warn(t.offset, fmt.Sprintf("%s is read as the month: write %s", written, meant))
		case inDate || p.joined(i, "dy", "", " ") && !p.joined(i, "HkKhs", "", ":", "."):
			p.warn(t.offset, fmt.Sprintf("%s is read as minutes: write %s for the month", written, meant))
		}
	}
}

// joined reports whether one of the separators, and nothing else, lies between
// token i and one of the given letters.
func (p *Pattern) joined(i int, set string, separators ...string) bool {
	for _, step := range []int{-1, 1} {
		j, between := i+step, ""
		if j >= 0 && j < len(p.tokens) && p.tokens[j].letter == 0 {
			j, between = j+step, p.tokens[j].literal
		}
		if j >= 0 && j < len(p.tokens) && p.tokens[j].is(set) && slices.Contains(separators, between) {
			return true
		}
	}
	return false
}

// refuse fails a strict pattern. Java accepts it, so there it is only a warning.
func (p *Pattern) refuse(offset int, reason string) error {
	if p.strict {
		return p.fault(offset, reason)
	}
	p.warn(offset, reason)
	return nil
}

func (p *Pattern) warn(offset int, reason string) {
	p.warnings = append(p.warnings, p.fault(offset, reason).Error())
}
