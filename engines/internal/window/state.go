package window

import (
	"fmt"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/codec"
)

// The stored state is: the layout, the metrics that were added or activated, the
// numbers that belong to no key, the grid, the table of keys, each key's panes with
// their aggregates' states, and the order of the updateTime timers.
const (
	stateKind    = "windows"
	stateVersion = 1
)

// layout lists the settings that give stored state its meaning, each with its name.
// Those that no result depends on, such as parallelism, may change between runs.
func (e *Engine) layout() [][2]string {
	c, g := &e.config, e.grid
	var planned []string
	for _, m := range c.Planned {
		planned = append(planned, fmt.Sprintf("%q %q %q", m.Metrics, m.WindowSize, m.Fill))
	}
	var list [][2]string
	add := func(name string, values ...any) { list = append(list, [2]string{name, fmt.Sprint(values...)}) }
	add("input", c.Input.String())
	add("zone", e.zone.Location())
	add("filter", c.Filter)
	add("timeColumn", e.timeColumns)
	add("keyColumn", e.keyColumns)
	add("step", e.step)
	add("windowSize, in steps,", e.steps)
	add("metrics", c.Metrics)
	add("functions", c.Functions.Expressions)
	add("addMetrics", planned)
	add("closed=right", g.Right)
	add("roundTime", g.RoundTime)
	add("useWindowStartTime", e.byStart)
	add("subWindow", e.subLo, e.subHi)
	add("fill", c.Fill)
	add("updateTime", e.update)
	add("forceTriggerTime", e.force)
	add("acceptedDelay", e.delay+e.lag)
	add("keyPurgeFreqInSec", max(c.KeyPurgeFreqInSec, 0))
	add("sessions", g.Daily, g.Sessions)
	add("mergeSessionEnd", g.MergeSessionEnd)
	add("mergeLastWindow", g.MergeLastWindow)
	add("forceTriggerSessionEndTime", e.sessionWait)
	add("keyPurgeDaily", e.purgeDaily)
	return list
}

// numbers lists the state that belongs to no key, in its stored order.
func (e *Engine) numbers() []*int64 {
	d := &e.stats.Dropped
	return []*int64{
		&e.now, &e.lastHeld, &e.shut, &e.forced, &e.floor, &e.purgeAt, &e.clockDay, &e.lastJoined, &e.finalEdge, &e.finalEnd,
		&e.messages, &e.covered, &e.skip, &e.outlet.Written,
		&e.stats.Received, &e.stats.Filtered, &d.Late, &d.OutOfSession, &d.NullTime, &d.OutOfWindow, &d.InSnapshot,
	}
}

// MarshalBinary returns the engine's whole state.
func (e *Engine) MarshalBinary() ([]byte, error) {
	if e.failed != nil {
		return nil, e.failed
	}
	e.bank.Unstage()
	var out codec.Encoder
	for _, setting := range e.layout() {
		out.Text(setting[1])
	}
	out.Len(len(e.added))
	for _, m := range e.added {
		saveTexts(&out, m.Metrics)
		saveTexts(&out, m.Fill)
		out.Text(m.WindowSize.String())
		out.Len(len(m.Schema))
		for _, f := range m.Schema {
			out.Text(f.Name)
			out.Text(f.TypeName())
		}
	}
	for _, g := range e.planned {
		out.Bool(g.Active())
	}
	for _, n := range e.numbers() {
		out.Int(*n)
	}
	e.grid.Save(&out)
	e.table.Save(&out)
	for id := range e.keys {
		if e.table.Has(id) {
			e.saveKey(&out, int32(id))
		}
	}
	for id := e.queue.first; id != none; id = e.keys[id].after {
		out.Int(int64(id))
		out.Int(e.keys[id].due)
	}
	out.Int(none)
	return codec.Seal(stateKind, stateVersion, out.Data), nil
}

func saveTexts(out *codec.Encoder, texts []string) {
	out.Len(len(texts))
	for _, text := range texts {
		out.Text(text)
	}
}

func loadTexts(in *codec.Decoder) (texts []string) {
	for range in.Len() {
		texts = append(texts, in.Text())
	}
	return texts
}

func (e *Engine) saveKey(out *codec.Encoder, id int32) {
	e.compact(id)
	k := &e.keys[id]
	for _, n := range []int64{e.lanes[id+firstLane].last, k.closed, k.next, k.reported, k.sliceEnd} {
		out.Int(n)
	}
	out.Len(len(k.panes))
	for _, p := range k.panes {
		out.Int(p.edge)
		e.bank.Save(out, p.slot)
	}
	if e.longest > 1 && k.holdsRows() {
		e.bank.Save(out, k.back)
		for _, s := range e.stacksOf(id) {
			out.Int(int64(s.first))
			out.Int(int64(s.mid))
		}
	}
	e.metrics.SaveKey(out, id)
}

// UnmarshalBinary restores what MarshalBinary returned from an engine of the same
// configuration, with the metrics that were added to it. If it fails, nothing has changed.
func (e *Engine) UnmarshalBinary(data []byte) error {
	_, payload, err := codec.Open(stateKind, stateVersion, data)
	if err != nil {
		return err
	}
	in := codec.NewDecoder(payload)
	for _, setting := range e.layout() {
		if saved := in.Text(); in.Err() == nil && saved != setting[1] {
			return fmt.Errorf("the saved state is that of another engine: its %s is %.200q, and this one's is %.200q", setting[0], saved, setting[1])
		}
	}
	fresh, err := build(e.config, e.days)
	if err != nil {
		return err
	}
	if err := fresh.loadMetrics(in); err != nil {
		return err
	}
	if fresh.load(in); in.Close() != nil {
		return in.Close()
	}
	fresh.outlet.Output, fresh.fs = e.outlet.Output, e.fs
	fresh.SetObserver(e.observer)
	*e = *fresh
	return nil
}

func (e *Engine) loadMetrics(in *codec.Decoder) error {
	for range in.Len() {
		m := engines.NewMetrics{Metrics: loadTexts(in), Fill: loadTexts(in)}
		if size := in.Text(); size != "" && m.WindowSize.UnmarshalText([]byte(size)) != nil {
			in.Fail()
		}
		for range in.Len() {
			name := in.Text()
			f, err := tuple.ParseType(in.Text())
			if f.Name = name; err != nil {
				in.Fail()
			}
			m.Schema = append(m.Schema, f)
		}
		if in.Err() != nil {
			return in.Err()
		}
		g, err := e.extend(m)
		if err != nil {
			return fmt.Errorf("the saved state has metrics that cannot be added again: %w", err)
		}
		e.activate(g)
		e.added = append(e.added, m)
	}
	for _, g := range e.planned {
		if in.Bool() {
			e.activate(g)
		}
	}
	return in.Err()
}

// load checks all that the engine relies on, so that no bytes can make it crash.
func (e *Engine) load(in *codec.Decoder) {
	for _, n := range e.numbers() {
		*n = in.Int()
	}
	const mostDays = 1 << 20
	if e.messages < 0 || e.skip < 0 || e.clockDay < -mostDays || e.clockDay > mostDays {
		in.Fail()
	}
	e.grid.Load(in)
	if e.table.Restore(in); in.Err() != nil {
		return
	}
	e.cover()
	for id := range e.keys {
		if e.table.Has(id) && in.Err() == nil && !e.loadKey(in, int32(id)) {
			in.Fail()
		}
	}
	for id := in.Int(); id != none && in.Err() == nil; id = in.Int() {
		due := in.Int()
		if e.update <= 0 || due == never || !e.table.Has(int(id)) || e.keys[id].due != never || !e.keys[id].holdsRows() {
			in.Fail()
			return
		}
		e.arm(int32(id), due)
	}
	if in.Err() == nil {
		e.refile(e.tracks())
	}
}

func (e *Engine) loadKey(in *codec.Decoder, id int32) (sound bool) {
	k := &e.keys[id]
	for _, n := range []*int64{&e.lanes[id+firstLane].last, &k.closed, &k.next, &k.reported, &k.sliceEnd} {
		*n = in.Int()
	}
	margin := (e.longest + 1) * e.step
	isEdge := func(x int64) bool { return x >= e.earliest-margin && x <= e.latest+margin && e.grid.IsEdge(x) }
	for i := range in.Len() {
		edge := in.Int()
		if !isEdge(edge) || i > 0 && edge <= k.panes[i-1].edge {
			return false
		}
		p := pane{edge, e.grid.LastHolder(edge, e.longest), e.bank.NewSlot(id)}
		e.bank.Load(in, p.slot)
		if k.panes = append(k.panes, p); edge <= k.closed {
			k.sealed++
		}
	}
	if e.longest > 1 && k.holdsRows() {
		k.back = e.bank.NewSlot(id)
		e.bank.Load(in, k.back)
		for i := range e.stacksOf(id) {
			first, mid := in.Int(), in.Int()
			if first < 0 || first > mid || mid > int64(k.sealed) {
				return false
			}
			e.stacksOf(id)[i] = stack{int32(first), int32(mid)}
		}
	}
	e.metrics.LoadKey(in, id)
	if k.holdsRows() && (k.panes[0].last <= k.closed || k.next > max(k.panes[0].edge, e.grid.After(max(k.closed, k.panes[0].edge-1)))) {
		return false
	}
	if !e.fills && k.next != never && (!k.holdsRows() || k.next < k.panes[0].edge) {
		return false
	}
	return k.next == never || k.next > k.closed && isEdge(k.next)
}
