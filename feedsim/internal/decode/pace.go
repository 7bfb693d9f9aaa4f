package decode

import (
	"strings"

	"github.com/tickreplay/tickreplay/feedsim/mapping"
	"github.com/tickreplay/tickreplay/internal/setting"
)

// WithPace returns the fields followed by one that only paces them, if pace is not nil.
func WithPace(fields []mapping.Field, pace *mapping.Field) []mapping.Field {
	if pace == nil {
		return fields
	}
	last := *pace
	last.Pace = true
	return append(fields[:len(fields):len(fields)], last)
}

// Rekey moves the mistakes of the last field to the key "pace", if that is what the field is.
func (p *Plan) Rekey(err error) error {
	if last := len(p.fields) - 1; last >= 0 && p.fields[last].Pace {
		for _, e := range setting.Split(err) {
			if rest, ok := strings.CutPrefix(e.Key+".", setting.Key("fields", last)+"."); ok {
				e.Key = strings.TrimSuffix("pace."+rest, ".")
			}
		}
	}
	return err
}
