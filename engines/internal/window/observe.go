package window

import (
	"fmt"
	"time"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

// SetObserver has the engine report each row and window. Rows then take no lane.
func (e *Engine) SetObserver(o engines.Observer) {
	e.observer = o
	e.rearm()
}

func (e *Engine) value(t int64) tuple.Value { return tuple.Value{Type: e.timeField.Type, Int: t} }

func (e *Engine) rowEvent(b *tuple.Batch, row int, fate engines.Fate, why string) engines.RowEvent {
	null := tuple.Value{Type: e.timeField.Type, Null: true}
	event := engines.RowEvent{Batch: b, Row: row, Fate: fate, Why: why, Time: null, First: null, Last: null}
	for _, column := range e.keyColumns {
		event.Key = append(event.Key, b.Columns[column].Value(row))
	}
	return event
}

// tellRow reports the row in hand.
func (e *Engine) tellRow(fate engines.Fate, why string, t int64) {
	event := e.rowEvent(e.in.batch, e.in.row, fate, why)
	hasTime := t >= e.earliest && t <= e.latest
	for _, column := range e.timeColumns {
		hasTime = hasTime && !e.in.batch.Columns[column].IsNull(e.in.row)
	}
	if hasTime {
		event.Time = e.value(t + e.lag)
		edge := int64(never)
		switch _, aligned := e.grid.Anchor(); {
		case !aligned:
		case !e.grid.HasSessions() || t >= e.grid.DayStart() && t < e.grid.DayEnd():
			edge = e.grid.Locate(t).Edge
		case t < e.grid.DayStart():
			edge = e.grid.Holding(t - e.shift)
		}
		if edge != never {
			event.First, event.Last = e.value(e.label(edge)), e.value(e.label(e.grid.LastHolder(edge, e.longest)))
		}
	}
	e.observer.Row(event)
}

func (e *Engine) tellWindow(id int32, edge int64, event engines.WindowEvent) {
	event.Window, event.Clock = e.describe(edge), e.now
	for k := range e.keyColumns {
		event.Key = append(event.Key, e.table.Value(int(id), k))
	}
	if row := e.cause(event.Trigger); row != none {
		event.Batch, event.Row = e.in.batch, row
	}
	e.observer.Window(event)
}

// WindowAt returns the first window whose label is not before the given one.
func (e *Engine) WindowAt(label int64) (engines.Window, bool) {
	if _, aligned := e.grid.Anchor(); !aligned || label < e.earliest || label > e.latest {
		return engines.Window{}, false
	}
	edge := e.grid.After(label - 1) // no label is after its window's edge
	for edge != never && e.label(edge) < label {
		edge = e.grid.Next(edge)
	}
	if edge == never {
		return engines.Window{}, false
	}
	return e.describe(edge), true
}

func (e *Engine) describe(edge int64) engines.Window {
	w := engines.Window{
		Label: e.value(e.label(edge)), Left: e.value(e.grid.Left(edge, e.longest)), Right: e.value(edge),
		ClosedRight: e.shift == 1, Rule: e.rule(edge),
	}
	if e.subHi > 0 {
		w.Rule += fmt.Sprintf("; the subWindow is from %s to %s after the edge at %s", e.length(e.subLo), e.length(e.subHi), e.timeText(w.Left.Int))
		w.Left, w.Right = e.value(e.grid.Into(edge, e.subLo)), w.Label
	}
	for _, steps := range e.steps {
		w.Lefts = append(w.Lefts, e.value(max(e.grid.Left(edge, steps), w.Left.Int)))
	}
	return w
}

// rule says why a window ends at an edge.
func (e *Engine) rule(edge int64) string {
	g := e.grid
	if !g.HasSessions() {
		anchor, _ := g.Anchor()
		return fmt.Sprintf("edges lie at whole steps of %s from %s, which is the first row's time rounded down to a multiple of %s",
			e.length(e.step), e.timeText(anchor), e.length(g.AlignmentSize()))
	}
	begin, end := g.SessionOf(edge)
	rule := fmt.Sprintf("edges lie at whole steps of %s from the begin of the session %s to %s", e.length(e.step), e.timeText(begin), e.timeText(end))
	if g.Joined(edge) {
		rule += ", not counting the gaps that mergeSession joins over"
	}
	if g.Left(edge, 1) == begin {
		rule += "; the first window also takes the rows before the begin"
	}
	if edge == end {
		rule += "; the last window ends with the session"
		if g.MergeLastWindow {
			rule += ", and by mergeLastWindow takes in what is left after the last whole step"
		}
		if g.MergeSessionEnd && !g.Right {
			rule += ", and by mergeSessionEnd holds a row exactly at the end"
		}
	}
	return rule
}

// length returns a number of ticks as a user would write it.
func (e *Engine) length(ticks int64) engines.Length {
	switch tick := int64(e.timeField.Type.Tick()); {
	case tick == 0:
		return engines.Months(ticks)
	case times(ticks, tick) == never:
		return engines.Ticks(ticks)
	default:
		return engines.Duration(time.Duration(ticks * tick))
	}
}
