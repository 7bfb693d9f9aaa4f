// Package outlet carries an engine's results to the user: it renames and casts
// them as outputTable says, and hands them to the output or the outputHandler.
package outlet

import (
	"slices"
	"time"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/setting"
)

// Config holds the settings that every kind of engine has for its results.
type Config struct {
	OutputTable   tuple.Schema // names and types by position; nil keeps the engine's own
	Output        tuple.Sink
	OutputHandler engines.Handler
	MsgAsTable    bool
	Zone          *time.Location
	Symbols       *tuple.Symbols
}

// An Outlet delivers results. With no output and no handler it only counts them.
type Outlet struct {
	Output  tuple.Sink
	Written int64 // rows delivered

	handler engines.Handler
	asTable bool
	symbols *tuple.Symbols
	text    *tuple.Text
	view    tuple.Batch    // shares the columns that need no cast
	casts   []tuple.Column // holds those that do
}

// New returns the outlet for results with the given columns. Its errors are keyed
// "outputTable...", "msgAsTable".
func New(results tuple.Schema, c Config) (*Outlet, error) {
	o := &Outlet{Output: c.Output, handler: c.OutputHandler, asTable: c.MsgAsTable, symbols: c.Symbols, text: tuple.NewText(c.Zone)}
	if o.symbols == nil {
		o.symbols = tuple.NewSymbols()
	}
	var errs setting.Errors
	if c.MsgAsTable && c.OutputHandler == nil {
		errs.Addf("msgAsTable", "msgAsTable needs outputHandler: it says what form the handler's messages take")
	}
	errs.Add("outputTable", o.Extend(results, c.OutputTable))
	return o, errs.Err()
}

// Extend adds columns at the right. If table is not nil, it renames and casts
// them. After an error, which is keyed by position, nothing has changed.
func (o *Outlet) Extend(results, table tuple.Schema) error {
	var errs setting.Errors
	if table == nil {
		table = results
	}
	if len(table) != len(results) {
		errs.Addf("", "%d columns are declared, but the results have %d: %s", len(table), len(results), results)
		return errs.Err()
	}
	schema := slices.Clone(o.view.Schema)
	for i, f := range table {
		switch {
		case f.Name == "":
			errs.Addf(setting.Key(i), "the column for %s has no name", results[i].Name)
		case schema.Index(f.Name) >= 0:
			errs.Addf(setting.Key(i), "two columns of the results are named %q: rename one", f.Name)
		case !Castable(results[i], f):
			errs.Addf(setting.Key(i, "type"), "the result %s is a %s, which cannot go into the %s column %q",
				results[i].Name, results[i].TypeName(), f.TypeName(), f.Name)
		}
		schema = append(schema, f)
	}
	if len(errs) > 0 {
		return errs.Err()
	}
	o.view.Schema, o.view.Columns = schema, make([]tuple.Column, len(schema))
	o.casts = tuple.NewBatch(schema, o.symbols).Columns
	return nil
}

// Schema returns the columns as the user sees them.
func (o *Outlet) Schema() tuple.Schema { return o.view.Schema }

// A CastError reports a result that its declared column cannot hold.
type CastError struct {
	Row int // of the batch given to Send
	Err error
}

func (e *CastError) Error() string { return e.Err.Error() }

// Send delivers all rows of a batch of results. If one does not fit its column,
// the rows before it are delivered and the error is a *CastError.
func (o *Outlet) Send(results *tuple.Batch) error {
	rows := results.Len()
	var failed error
	for i, f := range o.view.Schema {
		from := &results.Columns[i]
		if from.Type == f.Type {
			o.view.Columns[i] = *from
			continue
		}
		o.casts[i].Truncate(0)
		if err := o.cast(&o.casts[i], f, from, rows); err != nil {
			rows, failed = err.Row, err
		}
		o.view.Columns[i] = o.casts[i]
	}
	if rows == 0 {
		return failed
	}
	o.view.Clock = results.Clock
	if failed != nil {
		o.view.Truncate(rows)
	}
	o.Written += int64(rows)
	if err := o.deliver(); err != nil {
		return err
	}
	return failed
}

func (o *Outlet) deliver() error {
	switch {
	case o.handler != nil && o.asTable:
		return o.handler(engines.Message{Table: &o.view})
	case o.handler != nil:
		return o.handler(engines.Message{Columns: o.view.Columns})
	case o.Output != nil:
		return o.Output.Write(&o.view, 0, o.view.Len())
	}
	return nil
}
