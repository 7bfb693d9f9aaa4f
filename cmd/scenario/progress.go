package scenario

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickreplay/tickreplay/feedsim"
)

// Progress estimates what share of the run is over, given its replay's figures.
// It is negative if there is no telling, as for a pipe, a query or a loop with no
// end. It may be called from any goroutine.
//
// It counts the rows that were sent, against an estimate of all that there are.
// The bytes read would be no measure, as reading runs far ahead of a paced replay.
func (r *Run) Progress(stats feedsim.Stats) float64 {
	s, done := r.scenario, -1.0
	var read, all float64
	for _, stream := range stats.Streams {
		read, all = read+float64(stream.Read), all+r.rowsOf(r.streamNamed(stream.Name))
	}
	if all > 0 && !math.IsInf(all, 1) {
		done = read / all
	}
	if s.MaxTuples > 0 {
		done = max(done, float64(stats.Sent())/float64(s.MaxTuples))
	}
	clock := func(m feedsim.Moment, unset int64) float64 {
		if t, err := m.Clock(stats.Origin, r.zone); m.IsSet() && err == nil {
			return float64(t)
		}
		return float64(unset)
	}
	from := max(clock(s.From, stats.Origin), float64(stats.Origin))
	length := min(clock(s.To, math.MaxInt64)-from, clock(s.Clock.End, math.MaxInt64)-from, float64(cmp.Or(s.MaxTime, math.MaxInt64)))
	if length > 0 && (s.To.IsSet() || s.Clock.End.IsSet() || s.MaxTime > 0) {
		done = max(done, (float64(stats.Now)-from)/length, 0)
	}
	return min(done, 1)
}

// BytesRead estimates how many bytes of files the rows that a replay has read took up.
func (r *Run) BytesRead(stats feedsim.Stats) (bytes float64) {
	for _, stream := range stats.Streams {
		if source := r.files[r.streamNamed(stream.Name)]; source != nil && source.EstimateRows() > 0 {
			_, total := source.Progress()
			bytes += float64(stream.Read) * float64(total) / float64(source.EstimateRows())
		}
	}
	return bytes
}

func (r *Run) streamNamed(name string) *Stream {
	return &r.scenario.Streams[slices.IndexFunc(r.scenario.Streams, func(s Stream) bool { return s.Name == name })]
}

// rowsOf estimates the rows of a stream over all its laps. It is infinite if they are not known.
func (r *Run) rowsOf(s *Stream) float64 {
	rows := math.Inf(1)
	if source := r.files[s]; source != nil && source.EstimateRows() >= 0 {
		rows = float64(source.EstimateRows())
	} else if s.Generate != nil && s.Generate.Count != nil {
		rows = float64(*s.Generate.Count)
	}
	if s.LapTuples > 0 {
		rows = min(rows, float64(s.LapTuples))
	}
	if laps := cmp.Or(s.Loop, r.scenario.Loop, 1); laps == feedsim.Forever {
		rows = math.Inf(1)
	} else {
		rows *= float64(laps)
	}
	if s.MaxTuples > 0 {
		rows = min(rows, float64(s.MaxTuples))
	}
	return rows
}
