package timestampfmt

import (
	"time"
)

// An Instant is a parsed time.
type Instant struct {
	// Seconds and Nanos are Unix time. In an hour that the clocks repeat they
	// are the later of the two readings, as in Java.
	Seconds int64
	Nanos   int32
	// Repeat is how many seconds earlier the other reading is, or 0 if the text
	// has only one.
	Repeat int32
}

// Parse reads one text. The zone, where nil is UTC, is that of a text which
// gives none, and of the result. An error is a *ParseError.
func (p *Pattern) Parse(text string, zone *time.Location) (time.Time, error) {
	r, zs := reading{pattern: p, text: []byte(text)}, zones{home: newZone(zone)}
	res, err := r.read(&zs)
	if err != nil {
		return time.Time{}, err
	}
	return time.Unix(res.Seconds, int64(res.Nanos)).In(zs.home.civil.Location()), nil
}

// read is the general way from a text to an instant.
func (r *reading) read(zs *zones) (resolved, error) {
	if err := r.scan(&zs.home); err != nil {
		return resolved{}, err
	}
	return r.resolve(zs)
}

// A Parser reads a feed of texts in one pattern and zone. What it has read
// before changes its speed, never its results. Each goroutine needs its own.
type Parser struct {
	pattern *Pattern
	zones   zones
}

// NewParser returns a Parser for texts that are in the zone, unless they give
// another. Nil is UTC.
func (p *Pattern) NewParser(zone *time.Location) *Parser {
	return &Parser{pattern: p, zones: zones{home: newZone(zone)}}
}

// Parse reads one text, and does not keep it. An error is a *ParseError.
func (p *Parser) Parse(text []byte) (Instant, error) {
	r := reading{pattern: p.pattern, text: text}
	res, err := r.read(&p.zones)
	if err != nil {
		return Instant{}, err
	}
	return res.Instant, nil
}
