package timestampfmt

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tickreplay/tickreplay/internal/limits"
)

// A Dialect says how closely a pattern follows Java's defaults.
type Dialect int

const (
	// Strict is Java with leniency off and the whole text consumed. It departs
	// from Java in three places, where Java gives a time that nobody meant:
	//
	//   - S is the fraction of a second, of one to nine digits.
	//   - mm joined to a day or year by "/", "-" or ".", in a pattern with no M,
	//     is the month.
	//   - Y with no w, and DD with a month, are refused.
	Strict Dialect = iota
	// Java is Java as it comes: a field that is out of range runs over into
	// the next, S counts milliseconds, and text after the pattern is ignored.
	Java
)

// A Pattern is a compiled pattern. It is safe for concurrent use.
type Pattern struct {
	source   string
	strict   bool
	tokens   []token
	warnings []string
}

// A token is a run of one pattern letter, or else literal text.
type token struct {
	letter  byte // 0 for literal text
	count   int
	literal string
	offset  int  // where the pattern has it
	numeric bool // the text has a number here
	abuts   bool // a number follows at once, so this one takes only count characters
}

// letters describes each pattern letter. Other letters have no name.
var letters = [128]struct {
	name  string
	field field
}{
	'G': {"era", era},
	'y': {"year", year},
	'Y': {"week year", weekYear},
	'M': {"month", month},
	'L': {"month", month},
	'w': {"week of the year", weekOfYear},
	'W': {"week of the month", weekOfMonth},
	'D': {"day of the year", dayOfYear},
	'd': {"day", dayOfMonth},
	'F': {"weekday's place in the month", weekdayInMonth},
	'E': {"weekday", weekday},
	'u': {"weekday", weekday},
	'a': {"AM or PM", halfDay},
	'H': {"hour", hourOfDay},
	'k': {"hour", hourOfDay},
	'K': {"hour", hourOfHalf},
	'h': {"hour", hourOfHalf},
	'm': {"minute", minute},
	's': {"second", second},
	'S': {"fraction", millisecond},
	'z': {"zone", zoneOffset},
	'Z': {"zone", zoneOffset},
	'X': {"zone", zoneOffset},
}

// Compile reads a pattern. A fault within it is reported as a *PatternError.
func Compile(pattern string, d Dialect) (*Pattern, error) {
	switch {
	case d != Strict && d != Java:
		return nil, fmt.Errorf("unknown dialect %d", d)
	case pattern == "":
		return nil, errors.New(`the pattern is empty: write one such as "yyyy-MM-dd HH:mm:ss"`)
	case len(pattern) > limits.PatternBytes:
		return nil, fmt.Errorf("the pattern is %d bytes long: the limit is %d", len(pattern), limits.PatternBytes)
	}
	p := &Pattern{source: pattern, strict: d == Strict}
	if err := p.split(); err != nil {
		return nil, err
	}
	if err := p.review(); err != nil {
		return nil, err
	}
	for i := range p.tokens {
		t := &p.tokens[i]
		t.numeric = t.is("yYwWDdFuHkKhmsS") || t.is("ML") && t.count <= 2
		if i > 0 {
			p.tokens[i-1].abuts = t.numeric
		}
	}
	return p, nil
}

// split cuts the pattern into tokens.
func (p *Pattern) split() error {
	s, openQuote := p.source, -1
	for at := 0; at < len(s); {
		c, size := s[at], 1
		switch {
		case strings.HasPrefix(s[at:], "''"):
			p.addLiteral(at)
			size = 2
		case c == '\'' && openQuote < 0:
			openQuote = at
		case c == '\'':
			openQuote = -1
		case openQuote >= 0 || !isLetter(c):
			p.addLiteral(at)
		case letters[c].name == "":
			return p.fault(at, unknownLetter(s, at))
		default:
			size = len(s) - at - len(strings.TrimLeft(s[at:], s[at:at+1]))
			if c == 'X' && size > 3 {
				return p.fault(at, "an offset is X (-05), XX (-0500) or XXX (-05:00)")
			}
			p.tokens = append(p.tokens, token{letter: c, count: size, offset: at})
		}
		at += size
	}
	if openQuote >= 0 {
		return p.fault(openQuote, "the quote is not closed: add another, or write '' for an apostrophe")
	}
	return nil
}

func (p *Pattern) addLiteral(at int) {
	if len(p.tokens) == 0 || p.tokens[len(p.tokens)-1].letter != 0 {
		p.tokens = append(p.tokens, token{offset: at})
	}
	p.tokens[len(p.tokens)-1].literal += p.source[at : at+1]
}

func (p *Pattern) fault(offset int, reason string) error {
	return &PatternError{Pattern: p.source, Offset: offset, Reason: reason}
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// is reports whether the token is one of the given letters.
func (t *token) is(set string) bool { return strings.IndexByte(set, t.letter) >= 0 }

// has reports whether the pattern has any of the given letters.
func (p *Pattern) has(set string) bool {
	return slices.ContainsFunc(p.tokens, func(t token) bool { return t.is(set) })
}

// String returns the pattern as it was written.
func (p *Pattern) String() string { return p.source }

// Warnings lists what the pattern may not mean, such as mm written for a month.
func (p *Pattern) Warnings() []string { return slices.Clone(p.warnings) }

// HasDate reports whether the pattern has any part of a date.
func (p *Pattern) HasDate() bool { return p.has("GyYMLwWDdFEu") }

// HasClock reports whether the pattern has any part of a time of day.
func (p *Pattern) HasClock() bool { return p.has("aHkKhmsS") }

// HasZone reports whether the texts give their own zone or offset.
func (p *Pattern) HasZone() bool { return p.has("zZX") }
