// Package window is the windowing core of the time-series and daily engines.
package window

import (
	"errors"

	"github.com/tickreplay/tickreplay/engines"
)

// New returns an engine, which is a daily one if days is not nil.
func New(Config, *Days) (engines.Windowed, error) {
	return nil, errors.New("the windowing core is not built yet")
}
