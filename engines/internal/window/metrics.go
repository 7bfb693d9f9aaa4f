package window

import (
	"fmt"
	"slices"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/engines/internal/metric"
	"github.com/tickreplay/tickreplay/engines/internal/outlet"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/setting"
)

// setMetrics compiles the metrics and lays out the results.
func (e *Engine) setMetrics(errs *setting.Errors) {
	c, before := &e.config, len(*errs)
	switch {
	case len(c.Metrics) == 0:
		errs.Addf("metrics", "the engine needs metrics, such as sum(size) or last(price) as close")
	case len(c.Metrics) != len(c.WindowSize) && len(c.WindowSize) > 0:
		errs.Addf("metrics", "windowSize has %d entries and metrics has %d lists: give a list of metrics for each size", len(c.WindowSize), len(c.Metrics))
	}
	columns := slices.Concat(tuple.Schema{e.timeField}, e.keyFields)
	if c.OutputElapsedMicroseconds {
		columns = append(columns, tuple.Field{Name: "elapsedMicroseconds", Type: tuple.Long})
	}
	e.out.firstMetric = len(columns)
	for size, texts := range c.Metrics {
		key := "metrics"
		if len(c.Metrics) > 1 {
			key = setting.Key(key, size)
		}
		if len(texts) == 0 {
			errs.Addf(key, "the list of metrics is empty")
		}
		g, more, err := e.metrics.Compile(texts, size, false, columns)
		errs.Add(key, err)
		e.metrics.Attach(g)
		e.metrics.Activate(g)
		columns = append(columns, more...)
	}
	if len(*errs) > before {
		return
	}
	errs.Add("fill", e.metrics.SetFill(c.Fill, e.metrics.Groups...))
	if e.timeField.Type == 0 || len(e.keyFields) < len(c.KeyColumn) {
		return
	}
	if e.setOutlet(columns, errs) {
		for i, m := range c.Planned {
			g, err := e.extend(m)
			errs.Add(setting.Key("planned", i), err)
			e.planned = append(e.planned, g)
		}
	}
}

func (e *Engine) setOutlet(columns tuple.Schema, errs *setting.Errors) bool {
	c := &e.config
	for i, f := range columns {
		if c.OutputTable == nil && columns[:i].Index(f.Name) >= 0 {
			errs.Addf("metrics", "two columns of the results are named %q: rename one, with as or with outputTable", f.Name)
			return false
		}
	}
	var err error
	e.out.batch = tuple.NewBatch(columns, c.Symbols)
	e.outlet, err = outlet.New(columns, outlet.Config{
		OutputTable: c.OutputTable, Output: c.Output, OutputHandler: c.OutputHandler, MsgAsTable: c.MsgAsTable, Zone: c.Zone, Symbols: c.Symbols,
	})
	errs.Add("", err)
	return err == nil
}

// extend adds the columns of some metrics, which are null until the group is activated.
func (e *Engine) extend(m engines.NewMetrics) (*metric.Group, error) {
	var errs setting.Errors
	size := 0
	if !m.WindowSize.IsZero() {
		ticks, err := m.WindowSize.In(e.timeField.Type)
		if size = slices.IndexFunc(e.steps, func(n int64) bool { return n*e.step == ticks }); err != nil || size < 0 {
			errs.Addf("windowSize", "windowSize %s is not one of the engine's, which are %s", m.WindowSize, e.config.WindowSize)
		}
	}
	if len(m.Metrics) == 0 {
		errs.Addf("metrics", "addMetrics needs metrics")
	}
	g, columns, err := e.metrics.Compile(m.Metrics, max(size, 0), true, nil)
	if errs.Add("metrics", err); err == nil {
		errs.Add("fill", e.metrics.SetFill(m.Fill, g))
	}
	if len(errs) > 0 {
		return nil, errs.Err()
	}
	key := "schema"
	if m.Schema == nil {
		key = "metrics"
	}
	if errs.Add(key, e.outlet.Extend(columns, m.Schema)); len(errs) > 0 {
		return nil, errs.Err()
	}
	e.metrics.Attach(g)
	e.out.batch = tuple.NewBatch(slices.Concat(e.out.batch.Schema, columns), e.config.Symbols)
	return g, nil
}

// AddMetrics adds columns at the right of the results.
func (e *Engine) AddMetrics(m engines.NewMetrics) error {
	e.bank.Unstage()
	before := len(e.Schema())
	g, err := e.extend(m)
	if err != nil {
		return err
	}
	e.activate(g)
	m.Metrics, m.Schema, m.Fill = slices.Clone(m.Metrics), slices.Clone(m.Schema), slices.Clone(m.Fill)
	e.added = append(e.added, m)
	if table, ok := e.outlet.Output.(*tuple.Batch); ok && len(table.Schema) == before {
		more := tuple.NewBatch(e.Schema()[before:], e.config.Symbols)
		for i := range more.Columns {
			for range table.Len() {
				more.Columns[i].AppendNull()
			}
		}
		table.Schema, table.Columns = slices.Concat(table.Schema, more.Schema), append(table.Columns, more.Columns...)
	}
	return nil
}

// ExtendMetrics is AddMetrics.
func (e *Engine) ExtendMetrics(m engines.NewMetrics) error { return e.AddMetrics(m) }

// Activate makes planned metrics take rows.
func (e *Engine) Activate(planned int) error {
	if planned < 0 || planned >= len(e.planned) {
		return fmt.Errorf("the engine %s has %d planned lists of metrics, so none is number %d", e.Name(), len(e.planned), planned)
	}
	e.activate(e.planned[planned])
	return nil
}

func (e *Engine) activate(g *metric.Group) {
	if !e.scouting {
		e.bank.Unstage()
		e.metrics.Activate(g)
	}
}
