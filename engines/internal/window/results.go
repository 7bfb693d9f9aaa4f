package window

import (
	"errors"
	"fmt"
	"time"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/engines/internal/metric"
	"github.com/tickreplay/tickreplay/engines/internal/outlet"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

// results are the rows that wait for their metrics. None waits between calls.
type results struct {
	batch       *tuple.Batch
	firstMetric int
	rows        metric.Rows
	causes      []int // the row of the input that triggered each, or none
	scratch     []int32
}

// cause returns the row of the input behind a trigger, or none.
func (e *Engine) cause(why engines.Trigger) int {
	switch why {
	case engines.ByOwnRow, engines.ByForce, engines.ByNewDay, engines.ByUpdateRow:
		return e.in.row
	default:
		return none
	}
}

func (e *Engine) label(edge int64) int64 {
	switch {
	case e.subHi > 0:
		return e.grid.Into(edge, e.subHi)
	case e.byStart:
		return e.grid.Start(edge, e.longest)
	}
	return edge
}

// markEmpty notes that one size has no rows in the window that is being read.
func (e *Engine) markEmpty(size int) {
	for _, g := range e.metrics.Groups {
		if g.Size == size {
			g.Empty = append(g.Empty, len(e.out.rows.Keys)-e.out.rows.Fills)
		}
	}
}

// emit adds a result: the window that was read last, or a filled one.
func (e *Engine) emit(id int32, edge int64, filled bool, why engines.Trigger) {
	out := &e.out
	columns := out.batch.Columns
	columns[0].Ints = append(columns[0].Ints, e.label(edge))
	for k := range e.keyColumns {
		e.table.AppendTo(&columns[1+k], int(id), k)
	}
	out.batch.Clock, out.causes = append(out.batch.Clock, e.now), append(out.causes, e.cause(why))
	out.rows.Keys, out.rows.Filled = append(out.rows.Keys, id), append(out.rows.Filled, filled)
	if filled {
		out.rows.Fills++
	}
	if len(out.causes) >= chunkRows || e.config.OutputElapsedMicroseconds {
		e.send()
	}
}

// send works out the waiting results, and delivers those before the first that fails.
func (e *Engine) send() {
	out := &e.out
	if len(out.causes) == 0 {
		return
	}
	var began time.Time
	if e.config.OutputElapsedMicroseconds {
		began = time.Now()
	}
	e.bank.Run()
	columns := out.batch.Columns
	out.rows.KeyColumns = columns[1 : 1+len(e.keyColumns)]
	good, err := e.metrics.Evaluate(&out.rows, columns[out.firstMetric:])
	if e.config.OutputElapsedMicroseconds { // emit sends each result by itself
		columns[out.firstMetric-1].Ints = append(columns[out.firstMetric-1].Ints, time.Since(began).Microseconds())
	}
	if err != nil {
		err = e.blame(good, err)
		out.batch.Truncate(good)
	}
	if e.failed == nil && !e.muted {
		e.failed = e.outlet.Send(out.batch)
		if misfit, ok := errors.AsType[*outlet.CastError](e.failed); ok && misfit == e.failed { //nolint:errorlint // not one from further down
			e.failed = e.blame(misfit.Row, misfit.Err)
		}
	}
	if e.failed == nil {
		e.failed = err
	}
	out.batch.Truncate(0)
	out.causes, out.rows = out.causes[:0], metric.Rows{Keys: out.rows.Keys[:0], Filled: out.rows.Filled[:0]}
}

// blame names a waiting result that has failed, and the row that triggered it.
func (e *Engine) blame(result int, err error) error {
	columns := e.out.batch.Columns
	name := e.timeText(columns[0].Ints[result])
	for k := range e.keyColumns {
		name += fmt.Sprintf(", %.40q", e.text.Append(nil, &columns[1+k], result))
	}
	err = fmt.Errorf("engine %s, window %s: %w", e.Name(), name, err)
	if row := e.out.causes[result]; row != none {
		return e.in.batch.ErrorAt(row, err)
	}
	return err
}

// fail stops the engine, if err is not nil, after the results so far.
func (e *Engine) fail(err error, why engines.Trigger) {
	if err == nil {
		return
	}
	switch e.send(); {
	case e.failed != nil:
	case e.cause(why) != none:
		e.failed = e.refuse("%w", err)
	default:
		e.failed = fmt.Errorf("engine %s: %w", e.Name(), err)
	}
}
