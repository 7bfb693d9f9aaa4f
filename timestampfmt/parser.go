package timestampfmt

import "time"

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
	padding [8]byte // makes a whole word of a shorter text

	// A shape for each length of text, so that a feed which trims the zeros
	// from its fractions finds each of its lengths remembered.
	shapes [shapeCount]shape
}

// NewParser returns a Parser for texts that are in the zone, unless they give
// another. Nil is UTC.
func (p *Pattern) NewParser(zone *time.Location) *Parser {
	return &Parser{pattern: p, zones: zones{home: newZone(zone)}}
}

// Parse reads one text, and does not keep it. An error is a *ParseError.
func (p *Parser) Parse(text []byte) (Instant, error) {
	s := &p.shapes[len(text)%shapeCount]
	if len(text) != int(s.size) || len(text) == 0 {
		return p.parseAndLearn(text)
	}
	padded := text
	if len(text) < 8 {
		p.padding = [8]byte{}
		copy(p.padding[:], text)
		padded = p.padding[:]
	}
	last := uint8(len(padded) - 8)
	misfit := s.misfit(padded, last)
	for at := uint8(0); at < last; at += 8 {
		misfit |= s.misfit(padded, at)
	}
	seconds := s.hour.value(padded)*3600 + s.minute.value(padded)*60 + s.second.value(padded)
	nanos := (s.ninth.value(padded)*1e8 + s.fraction.value(padded)) * s.scale
	if nanos >= 1e9 {
		seconds, nanos = seconds+nanos/1e9, nanos%1e9
	}
	if misfit&(0x80*eachByte) != 0 || seconds-s.from >= s.length {
		return p.parseAndLearn(text)
	}
	return Instant{Seconds: s.base + int64(seconds), Nanos: int32(nanos), Repeat: s.repeat}, nil
}

func (p *Parser) parseAndLearn(text []byte) (Instant, error) {
	r := reading{pattern: p.pattern, text: text}
	res, err := r.read(&p.zones)
	if err != nil {
		return Instant{}, err
	}
	if len(text) <= longestShape && !r.fragile {
		p.shapes[len(text)%shapeCount].learn(&r, &res)
	}
	return res.Instant, nil
}
