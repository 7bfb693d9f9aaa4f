package timestampfmt

import (
	"encoding/binary"

	"github.com/tickreplay/tickreplay/internal/civil"
)

const (
	shapeCount   = 16
	longestShape = 248 // a longer text always goes the general way
	eachByte     = 0x0101010101010101
)

// A shape is a text that the general code has read, with holes where it had the
// digits of its hour, minute, second and fraction:
//
//	2024-01-02 09:30:00.123 -0500
//	2024-01-02 __:__:__.___ -0500
//
// A text that has digits in the holes and the same bytes elsewhere would be cut
// into the same fields, so it has the same date and zone, already checked. Its
// instant is the shape's base plus the time in the holes, as long as that stays
// within a window in which neither the date nor the zone's offset changes. The
// window is the whole day, or a minute on a day when the clocks change.
//
// Nothing here knows any pattern: holes lie wherever the fields were found.
type shape struct {
	size                        uint8 // of the text; 0 if there is no shape
	hour, minute, second, ninth pair  // ninth is the first digit of a nine-digit fraction
	fraction                    octet
	scale                       uint64 // nanoseconds in a unit of the fraction
	base                        int64  // the instant if all holes were 0
	from, length                uint64 // the window, in seconds from base
	repeat                      int32

	// A byte of a text fits if, XORed with want, it is at most its room: 0 for
	// fixed text, and in a hole, where want is '0', the greatest digit allowed.
	// The room is kept as 0x7F - room, so that adding it sets a misfit's top bit.
	want, slack [256 + 8]byte
}

// misfit tests the eight bytes at an offset, and sets the top bit of one or more
// bytes of the result unless all fit.
func (s *shape) misfit(text []byte, offset uint8) uint64 {
	at := int(offset)
	x := binary.LittleEndian.Uint64(text[at:at+8]) ^ binary.LittleEndian.Uint64(s.want[at:at+8])
	return x | (x + binary.LittleEndian.Uint64(s.slack[at:at+8]))
}

// A pair is a hole of up to two digits. The zero pair has none, and the value 0.
type pair struct {
	at      uint8
	weights uint16 // of the byte at that offset (high) and of the next (low)
}

func (p pair) value(text []byte) uint64 {
	at := int(p.at)
	return uint64((binary.LittleEndian.Uint16(text[at:at+2]) & 0x0F0F) * p.weights >> 8)
}

// An octet is a hole of up to eight digits. The zero octet has none, and the value 0.
type octet struct {
	at, shift uint8  // the word at that offset, shifted so that the hole ends it
	mask      uint64 // the low half of each of the hole's bytes
}

// value joins neighbouring digits into pairs, then fours, then all eight.
func (o *octet) value(text []byte) uint64 {
	at := int(o.at)
	x := binary.LittleEndian.Uint64(text[at:at+8]) << (o.shift & 63) & o.mask
	x = x * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	x = x * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return x * (10000<<32 + 1) >> 32
}

// learn makes this the shape of a text that has just been read, if it can have one.
func (s *shape) learn(r *reading, res *resolved) {
	s.size = 0
	clear(s.want[:8])
	copy(s.want[:], r.text)
	for at := 0; at < len(r.text); at += 8 {
		binary.LittleEndian.PutUint64(s.slack[at:], 0x7F*eachByte)
	}
	// The hour is a hole only as H, and only if no other field has a say in it.
	s.hour = pair{}
	if r.has(hourOfDay) && r.pattern.tokens[r.order[hourOfDay]-1].letter == 'H' && !r.has(hourOfHalf) && !r.has(halfDay) {
		s.hour = s.openPair(r.spans[hourOfDay], 9)
	}
	s.minute = s.openPair(r.spans[minute], 5)
	s.second = s.openPair(r.spans[second], 5)
	s.openFraction(r.spans[millisecond], r.pattern.strict)

	var padding [8]byte
	text := r.text
	if len(text) < 8 {
		copy(padding[:], text)
		text = padding[:]
	}
	nanos := (s.ninth.value(text)*1e8 + s.fraction.value(text)) * s.scale
	seconds := int64(s.hour.value(text)*3600 + s.minute.value(text)*60 + s.second.value(text) + nanos/1e9)
	if int32(nanos%1e9) == res.Nanos && s.findWindow(res, seconds) {
		s.size, s.base, s.repeat = uint8(len(r.text)), res.Seconds-seconds, res.Repeat
	}
}

// findWindow sets the window around a text whose holes hold so many seconds.
func (s *shape) findWindow(res *resolved, seconds int64) bool {
	for _, length := range [...]int64{civil.SecondsPerDay, 60} {
		first := res.wall - civil.FloorMod(res.wall, length)
		if res.holdsAt(first) && res.holdsAt(first+length-1) {
			// The holes cannot go below 0, so a window that starts earlier is cut.
			from := seconds - (res.wall - first)
			if from > 0 && length == civil.SecondsPerDay {
				return false // the holes have run over into another day
			}
			s.from, s.length = uint64(max(from, 0)), uint64(length+min(from, 0))
			return true
		}
	}
	return false
}

// holdsAt reports whether the clock shows another time, too, with the same
// offset and as many times.
func (res *resolved) holdsAt(wall int64) bool {
	offset := res.wall - res.Seconds
	instant, repeat := res.clock.instant(wall)
	return wall-instant == offset && repeat == res.Repeat && res.clock.offset(instant) == offset
}

func (s *shape) open(at int, greatest byte) {
	s.want[at], s.slack[at] = '0', 0x7F-greatest
}

// openPair makes a hole of a field's last two digits, or its only one.
func (s *shape) openPair(f span, greatestTens byte) pair {
	if !f.plain {
		return pair{}
	}
	s.open(f.to-1, 9)
	switch {
	case f.to-f.from > 1:
		s.open(f.to-2, greatestTens)
		return pair{at: uint8(f.to - 2), weights: 10<<8 | 1}
	case f.from > 0:
		return pair{at: uint8(f.from - 1), weights: 1}
	}
	return pair{weights: 1 << 8}
}

func (s *shape) openFraction(f span, strict bool) {
	s.ninth, s.fraction, s.scale = pair{}, octet{}, 1e6
	if !f.plain {
		return
	}
	digits := f.to - f.from
	if strict {
		s.scale = uint64(powersOfTen[9-digits])
	}
	for at := f.from; at < f.to; at++ {
		s.open(at, 9)
	}
	if digits == 9 {
		s.ninth, digits = pair{at: uint8(f.from), weights: 1 << 8}, 8
	}
	at := max(f.to-8, 0)
	s.fraction = octet{at: uint8(at), shift: uint8(8 * (at + 8 - f.to)), mask: uint64(0x0F*eachByte) << (64 - 8*digits)}
}
