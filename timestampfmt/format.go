package timestampfmt

import (
	"strconv"
	"time"

	"github.com/tickreplay/tickreplay/internal/civil"
)

// Format returns the time as its own location's clock shows it.
func (p *Pattern) Format(t time.Time) string {
	return string(p.AppendFormat(make([]byte, 0, 64), t))
}

// AppendFormat is like Format, but adds the text to dst.
func (p *Pattern) AppendFormat(dst []byte, t time.Time) []byte {
	z := newZone(t.Location())
	offset := z.offset(t.Unix())
	wall := t.Unix() + offset
	day := civil.FloorDiv(wall, civil.SecondsPerDay)
	var v values
	v.setDate(day)
	v.setWeeks(day)
	v.setClock(int32(wall - day*civil.SecondsPerDay))
	v[millisecond] = int32(t.Nanosecond() / 1e6)
	for i := range p.tokens {
		switch tok := &p.tokens[i]; {
		case tok.letter == 0:
			dst = append(dst, tok.literal...)
		case tok.letter == 'S' && p.strict:
			digits := min(tok.count, 9)
			dst = appendNumber(dst, int32(t.Nanosecond())/powersOfTen[9-digits], digits)
		case tok.letter == 'z':
			dst = appendZoneName(dst, &z, t.Unix(), tok.count >= 4)
		case tok.letter == 'Z':
			dst = appendOffset(dst, offset, compact)
		case tok.letter == 'X' && offset == 0:
			dst = append(dst, 'Z')
		case tok.letter == 'X':
			dst = appendOffset(dst, offset, offsetForm(tok.count))
		default:
			dst = appendField(dst, tok, v[letters[tok.letter].field])
		}
	}
	return dst
}

func appendField(dst []byte, t *token, v int32) []byte {
	switch {
	case !t.numeric:
		names, first := namesOf(letters[t.letter].field)
		if t.count < 4 {
			return append(dst, shortName(names[v-first])...)
		}
		return append(dst, names[v-first]...)
	case (t.letter == 'y' || t.letter == 'Y') && t.count == 2:
		if v < 0 {
			dst, v = append(dst, '-'), -v
		}
		v %= 100
	case t.letter == 'h' && v == 0:
		v = 12
	case t.letter == 'k' && v == 0:
		v = 24
	case t.letter == 'u':
		v = (v+5)%7 + 1
	}
	return appendNumber(dst, v, t.count)
}

// appendNumber writes at least so many digits.
func appendNumber(dst []byte, v int32, digits int) []byte {
	n := int64(v)
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	for rest := n / 10; rest > 0; rest /= 10 {
		digits--
	}
	for ; digits > 1; digits-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}

// appendOffset writes whole minutes, dropping the seconds of a local mean time.
func appendOffset(dst []byte, offset int64, form offsetForm) []byte {
	minutes, sign := int32(offset/60), byte('+')
	if minutes < 0 {
		minutes, sign = -minutes, '-'
	}
	dst = appendNumber(append(dst, sign), minutes/60, 2)
	if form == hoursOnly {
		return dst
	}
	if form == withColon {
		dst = append(dst, ':')
	}
	return appendNumber(dst, minutes%60, 2)
}

func appendZoneName(dst []byte, z *zone, instant int64, long bool) []byte {
	n, offset := z.names(), z.offset(instant)
	if n == nil {
		return appendOffset(append(dst, "GMT"...), offset, withColon)
	}
	names := n.names[:2]
	if offset != z.standard(instant) {
		names = n.names[2:]
	}
	if long {
		return append(dst, names[0]...)
	}
	return append(dst, names[1]...)
}
