// Package dialect is what package sqldb and its drivers share: the list of the
// drivers that a program links, and the little that differs between databases.
package dialect

import (
	"context"
	"database/sql"
	"time"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

// ConnectTimeout is how long a server may take to let us in, unless the URL says otherwise.
const ConnectTimeout = 20 * time.Second

// Drivers holds the linked drivers, by the name of their package. Only init functions write to it.
var Drivers = map[string]func(Address) (Database, error){}

// An Address is a URL and what is needed to make sense of it.
type Address struct {
	// Rest follows the scheme and its colon. It may hold a password, so no
	// part of it goes into an error until it is known to be something else.
	Rest string
	JDBC bool
	Dir  string
	Zone *time.Location // never nil
	Warn func(string)   // never nil
}

// A Database is one address, checked but not yet reached.
type Database struct {
	Open func() *sql.DB
	// Setup makes a new connection read-only and independent of the server's defaults.
	Setup func(context.Context, *sql.Conn) error
	// Describe finds a query's columns at far less cost than running it, and
	// returns the text to run. It may leave the connection unfit for other use.
	Describe func(ctx context.Context, conn *sql.Conn, query string) ([]Column, string, error)
	Path     string // of the database's file, if it is one
}

// A Column describes one column of a result.
type Column struct {
	Name string
	Type tuple.Type
	// Wall says that a time.Time is the reading of a wall clock, not an instant.
	Wall bool
	// Single says that a float64 was stored in 32 bits, so that 0.1 stays 0.1.
	Single bool
	// Mend, if not nil, rewrites a value's text in place or by appending to it.
	Mend func(text []byte) []byte
}

// Columns describes the columns of a result by their types' names. A type that
// is not listed is a string. Times and decimals get the type that holds all their digits.
func Columns(rows *sql.Rows, known map[string]Column) ([]Column, error) {
	types, err := rows.ColumnTypes()
	columns := make([]Column, len(types))
	for i, t := range types {
		name := t.DatabaseTypeName()
		c, listed := known[name]
		_, scale, scaled := t.DecimalSize()
		switch {
		case !listed:
			c.Type = tuple.String
		case scaled && scale <= 3 && c.Type == tuple.NanoTimestamp:
			c.Type = tuple.Timestamp
		case scaled && scale <= 3 && c.Type == tuple.NanoTime:
			c.Type = tuple.Time
		case scaled && scale == 0 && (name == "NUMERIC" || name == "DECIMAL"):
			c.Type = tuple.Long
		}
		c.Name = t.Name()
		columns[i] = c
	}
	return columns, err
}
