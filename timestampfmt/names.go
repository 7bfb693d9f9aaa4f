package timestampfmt

import (
	"unicode"
	"unicode/utf8"
)

// The first three letters of a month or weekday are its short name.
var (
	eraNames     = []string{"BC", "AD"}
	halfDayNames = []string{"AM", "PM"}
	weekdayNames = []string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
	monthNames   = []string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	}
)

// namesOf returns the names of a field's values, and the value of the first.
func namesOf(f field) (names []string, first int32) {
	switch f {
	case era:
		return eraNames, 0
	case halfDay:
		return halfDayNames, 0
	case weekday:
		return weekdayNames, sunday
	default:
		return monthNames, 1
	}
}

func shortName(name string) string { return name[:min(3, len(name))] }

// matchName finds the name, long or short, that the text starts with. The size
// is 0 if there is none.
func matchName(text []byte, names []string) (index, size int) {
	for i, name := range names {
		if short := matchFold(text, shortName(name)); short > 0 {
			return i, max(short, matchFold(text, name))
		}
	}
	return 0, 0
}

// matchFold returns how many bytes at the start of text spell the name in any
// letter case, or 0.
func matchFold(text []byte, name string) int {
	at := 0
	for _, want := range name {
		if at == len(text) {
			return 0
		}
		if c := text[at]; c < utf8.RuneSelf && want < utf8.RuneSelf {
			if c != byte(want) && (c^0x20 != byte(want) || !isLetter(c)) {
				return 0
			}
			at++
			continue
		}
		got, size := utf8.DecodeRune(text[at:])
		if unicode.ToLower(unicode.ToUpper(got)) != unicode.ToLower(want) {
			return 0
		}
		at += size
	}
	return at
}
