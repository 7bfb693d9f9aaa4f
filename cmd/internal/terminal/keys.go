package terminal

import (
	"slices"
	"strings"

	"github.com/tickreplay/tickreplay/feedsim"
)

// A pacer is the part of a feedsim.Replay that keys steer.
type pacer interface {
	Pause(bool)
	Step()
	SetSpeed(float64)
}

// controls turns keys into changes of pace. It keeps the pace that it has asked
// for, since the replay's own figures come a moment later.
type controls struct {
	replay pacer
	quit   func()
	speed  float64
	paused bool
}

var speeds = []float64{0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, feedsim.Max}

var arrows = map[byte]byte{'A': '+', 'B': '-', 'C': 's'}

// press acts on what was typed. Of escape sequences it knows three arrows, and passes over the rest.
func (c *controls) press(typed string) {
	for typed != "" {
		key, length := typed[0], 1
		if strings.HasPrefix(typed, "\x1b[") || strings.HasPrefix(typed, "\x1bO") {
			end := strings.IndexFunc(typed[2:], func(r rune) bool { return r >= '@' })
			if end < 0 {
				return
			}
			key, length = arrows[typed[2+end]], 3+end
		}
		c.act(key)
		typed = typed[length:]
	}
}

func (c *controls) act(key byte) {
	at, listed := slices.BinarySearch(speeds, c.speed)
	switch key {
	case ' ', 'p':
		c.paused = !c.paused
		c.replay.Pause(c.paused)
	case 's', '.':
		c.paused = true
		c.replay.Step()
	case '+', '=':
		if listed {
			at = min(at+1, len(speeds)-1)
		}
		c.setSpeed(speeds[at])
	case '-', '_':
		c.setSpeed(min(speeds[max(at-1, 0)], c.speed))
	case '1':
		c.setSpeed(1)
	case 'm':
		c.setSpeed(feedsim.Max)
	case 'q':
		c.quit()
	}
}

func (c *controls) setSpeed(speed float64) {
	c.speed = speed
	c.replay.SetSpeed(speed)
}
