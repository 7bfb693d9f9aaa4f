package feedsim

import (
	"errors"

	"github.com/tickreplay/tickreplay/internal/codec"
)

const stateVersion = 1

// MarshalBinary returns where the replay is. Call it within Between, or after Run
// was cancelled, together with the MarshalBinary of each part.
//
// A stream's position is the number of rows taken from its present lap. To get
// back there, a source that can seek starts from the last mark before that row,
// and any other is read again from its start.
func (r *Replay) MarshalBinary() ([]byte, error) {
	if !r.started || r.config.Live {
		return nil, errors.New("the replay has no position to save")
	}
	var e codec.Encoder
	e.Int(r.origin)
	e.Int(r.now)
	e.Len(len(r.feeds))
	for _, f := range r.feeds {
		state := f.feedState
		state.tally.events -= f.unsent()
		state.tally.read -= f.unsent()
		e.Int(int64(f.group.lap))
		e.Int(f.group.shift)
		e.Bool(f.mark != nil)
		if f.mark != nil {
			e.Bytes(f.mark.source)
		}
		flags, numbers := state.fields()
		for _, flag := range flags {
			e.Bool(*flag)
		}
		for _, n := range numbers {
			e.Int(*n)
		}
	}
	return codec.Seal("replay", stateVersion, e.Data), nil
}

// UnmarshalBinary makes Run carry on from a position of a replay with the same
// streams. The caller restores the parts, which are not started again.
func (r *Replay) UnmarshalBinary(data []byte) error {
	_, payload, err := codec.Open("replay", stateVersion, data)
	if err != nil {
		return err
	}
	d := codec.NewDecoder(payload)
	r.origin, r.now, r.resumed = d.Int(), d.Int(), true
	if d.Len() != len(r.feeds) {
		return errors.New("it was saved by a replay of other streams")
	}
	for _, f := range r.feeds {
		f.group.lap, f.group.shift = int(d.Int()), d.Int()
		if d.Bool() {
			f.mark = &mark{source: d.Bytes()}
		}
		flags, numbers := f.fields()
		for _, flag := range flags {
			*flag = d.Bool()
		}
		for _, n := range numbers {
			*n = d.Int()
		}
		if !f.parked {
			f.ahead.skip = f.tally.events
		}
		r.sentBefore += f.sent
	}
	r.left = max(r.left-r.sentBefore, 0)
	return d.Close()
}

// fields lists the state in the order in which it is stored.
func (s *feedState) fields() (flags []*bool, numbers []*int64) {
	flags, numbers = []*bool{&s.parked, &s.ended}, []*int64{&s.base, &s.sent, &s.skipped, &s.rejected}
	tallies := []*tally{&s.tally, &s.laps}
	if s.mark != nil {
		tallies = append(tallies, &s.mark.tally)
	}
	for _, t := range tallies {
		flags = append(flags, &t.started)
		numbers = append(numbers, &t.first, &t.latest, &t.kept, &t.late, &t.dropped, &t.read, &t.filtered, &t.events)
	}
	return flags, numbers
}
