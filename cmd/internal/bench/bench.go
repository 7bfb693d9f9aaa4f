// Package bench measures a scenario: how fast it goes flat out, how punctual it is
// at a speed, and the highest speed at which it stays punctual.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tickreplay/tickreplay/cmd/scenario"
	"github.com/tickreplay/tickreplay/feedsim"
)

// A Setup is one way of buffering.
type Setup struct {
	Buffer  int  `json:"buffer" csv:"buffer"`
	Prefill bool `json:"prefill" csv:"prefill"`
}

func (s Setup) String() string {
	if s.Prefill {
		return fmt.Sprintf("-b %d --prefill", s.Buffer)
	}
	return fmt.Sprintf("-b %d", s.Buffer)
}

// A Plan says what to measure. With neither Speed nor Bound, that is throughput.
type Plan struct {
	Setups   []Setup
	Runs     int           // for each setup, and in a search for each speed
	Duration time.Duration // of wall time, after which a run is ended
	Speed    float64       // measure lateness at this speed
	Bound    time.Duration // search for the highest speed whose p99 of lateness is within this

	// Starting, if set, is told of each run.
	Starting func(setup Setup, speed float64)
}

// Mode returns what the plan measures.
func (p *Plan) Mode() Mode {
	switch {
	case p.Bound > 0:
		return Search
	case p.Speed > 0:
		return Lateness
	}
	return Throughput
}

// shortestSample is how long a small scenario is run again and again to make one sample of its rate.
const shortestSample = 100 * time.Millisecond

var errNoTuples = errors.New("no tuple was sent, so there is nothing to measure: check the scenario's limits, or give a longer --duration")

// Measure carries out a plan, and returns a row for each setup. It leaves the scenario's outputs alone.
func Measure(ctx context.Context, s *scenario.Scenario, p Plan) ([]Row, error) {
	return p.measure(func(t trial) (*sample, error) {
		if p.Starting != nil {
			p.Starting(t.Setup, t.speed)
		}
		return t.run(ctx, *s, p.Duration)
	})
}

// A runner makes one run.
type runner func(trial) (*sample, error)

func (p *Plan) measure(run runner) ([]Row, error) {
	if p.Mode() == Search {
		return p.searchAll(run)
	}
	speed := cmp.Or(p.Speed, feedsim.Max)
	if p.Mode() == Throughput { // it brings the files into the system's cache
		if _, err := run(trial{Setup: p.Setups[len(p.Setups)-1], speed: speed}); err != nil {
			return nil, err
		}
	}
	samples := make([][]*sample, len(p.Setups))
	for range p.Runs { // the setups take turns, so that a busy spell of the machine falls on all alike
		for i, setup := range p.Setups {
			s, err := p.sample(run, trial{Setup: setup, speed: speed})
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], s)
		}
	}
	rows := make([]Row, len(p.Setups))
	for i, setup := range p.Setups {
		if rows[i] = summarize(setup, samples[i]); p.Mode() == Lateness {
			continue
		}
		// Reading the clock at each hand-over slows a run, so latency has one of its own.
		probed, err := run(trial{Setup: setup, speed: speed, probe: true})
		if err != nil {
			return nil, err
		}
		rows[i].setDelay([]*sample{probed})
	}
	return rows, nil
}

// sample makes a run or, if that is flat out and over too soon to time well, adds up several.
func (p *Plan) sample(run runner, t trial) (*sample, error) {
	sum, err := run(t)
	for runs := 1; err == nil && t.speed == feedsim.Max && sum.wall < min(shortestSample, p.Duration) && runs < 1000; runs++ {
		var next *sample
		if next, err = run(t); err == nil {
			sum.add(next)
		}
	}
	return sum, err
}

// A search goes up or down by strides until it has a speed that holds and one that
// does not, and then halves the ratio between them until that is below closeEnough.
const (
	stride      = 4
	mostStrides = 8
	closeEnough = 1.1
)

func (p *Plan) searchAll(run runner) ([]Row, error) {
	rows := make([]Row, len(p.Setups))
	for i, setup := range p.Setups {
		var err error
		if rows[i], err = p.search(run, setup); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// search starts from the speed that a run flat out comes to, since no higher one can be kept up.
func (p *Plan) search(run runner, setup Setup) (Row, error) {
	flat, err := run(trial{Setup: setup, speed: feedsim.Max})
	if err != nil {
		return Row{}, err
	} else if flat.span <= 0 {
		return Row{}, errors.New("all the tuples that were sent are due at once, so no speed makes any difference")
	}
	var best, last Row
	holds, fails := 0.0, 0.0
	try := func(speed float64) error {
		samples := make([]*sample, p.Runs)
		for i := range samples {
			if samples[i], err = run(trial{Setup: setup, speed: speed}); err != nil {
				return err
			}
		}
		if last = summarize(setup, samples); last.P99 <= micros(p.Bound) {
			best, holds = last, speed
			best.Speed = speed
		} else {
			fails = speed
		}
		return nil
	}
	speed := rounded(float64(flat.span)/float64(flat.elapsed), 3)
	for range mostStrides {
		if err := try(speed); err != nil {
			return Row{}, err
		}
		if holds > 0 && fails > 0 {
			break
		} else if holds > 0 {
			speed *= stride
		} else {
			speed = rounded(speed/stride, 3)
		}
	}
	if holds == 0 {
		last.Verdict = NoSpeed
		return last, nil
	} else if fails == 0 {
		best.Verdict = AnySpeed
	}
	for fails > holds*closeEnough {
		if err := try(rounded(math.Sqrt(holds*fails), 3)); err != nil {
			return Row{}, err
		}
	}
	return best, nil
}

// summarize takes the median of each figure, and the worst of those that are a maximum.
func summarize(setup Setup, samples []*sample) Row {
	rates := each(samples, func(s *sample) float64 { return float64(s.tuples) / s.elapsed.Seconds() })
	row := Row{
		Setup: setup, Tuples: int64(median(each(samples, func(s *sample) float64 { return float64(s.tuples / s.runs) }))),
		Rate: median(rates), SlowestRate: slices.Min(rates), FastestRate: slices.Max(rates),
		MBIn:       median(each(samples, func(s *sample) float64 { return s.bytesIn / 1e6 / s.elapsed.Seconds() })),
		MBOut:      median(each(samples, func(s *sample) float64 { return s.bytesOut / 1e6 / s.elapsed.Seconds() })),
		Allocs:     median(each(samples, func(s *sample) float64 { return float64(s.allocs) / float64(s.tuples) })),
		AllocBytes: median(each(samples, func(s *sample) float64 { return float64(s.allocBytes) / float64(s.tuples) })),
		PeakMB:     slices.Max(each(samples, func(s *sample) float64 { return float64(s.peak) / 1e6 })),
	}
	row.setDelay(samples)
	return row
}

func (r *Row) setDelay(samples []*sample) {
	r.Timed = int64(median(each(samples, func(s *sample) float64 { return float64(s.delay.Tuples) })))
	r.P50 = median(each(samples, func(s *sample) float64 { return micros(s.delay.P50) }))
	r.P99 = median(each(samples, func(s *sample) float64 { return micros(s.delay.P99) }))
	r.P999 = median(each(samples, func(s *sample) float64 { return micros(s.delay.P999) }))
	r.Max = slices.Max(each(samples, func(s *sample) float64 { return micros(s.delay.Max) }))
}

func each(samples []*sample, figure func(*sample) float64) []float64 {
	figures := make([]float64, len(samples))
	for i, s := range samples {
		figures[i] = rounded(figure(s), 6)
	}
	return figures
}

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return rounded((sorted[(len(sorted)-1)/2]+sorted[len(sorted)/2])/2, 6)
}

func micros(d time.Duration) float64 { return float64(d) / 1e3 }

// rounded keeps so many significant digits.
func rounded(x float64, digits int) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64) // which reads all that it writes
	return x
}
