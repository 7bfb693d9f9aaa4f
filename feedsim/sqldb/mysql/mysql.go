// Package mysql, when imported, lets package sqldb read mysql:// and mariadb:// URLs, and their jdbc: forms.
package mysql

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/tickreplay/tickreplay/feedsim/sqldb/internal/dialect"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/suggest"
)

func init() { dialect.Drivers["mysql"] = resolve }

func resolve(a dialect.Address) (dialect.Database, error) {
	config, err := configure(a)
	if err != nil {
		return dialect.Database{}, err
	}
	connector, err := mysql.NewConnector(config)
	return dialect.Database{Open: func() *sql.DB { return sql.OpenDB(connector) }, Setup: setup, Describe: describe}, err
}

func configure(a dialect.Address) (*mysql.Config, error) {
	s, err := a.Server()
	if err != nil {
		return nil, err
	}
	a.Drop(s, "useCursorFetch", "defaultFetchSize", "useServerPrepStmts", "cachePrepStmts", "rewriteBatchedStatements", "useUnicode",
		"characterEncoding", "allowPublicKeyRetrieval", "autoReconnect", "useLegacyDatetimeCode", "tcpKeepAlive")
	s.Take("parseTime") // the Go driver's way to ask for what always happens here: times are read as times
	socket, local := s.Take("socket")
	// A paced replay leaves the rest of the result unread for as long as the data
	// is quiet, and by default the server gives up on that after a minute.
	query := url.Values{"net_write_timeout": {"31536000"}, "timeout": {dialect.ConnectTimeout.String()}}
	tls, err := tlsMode(s)
	if err != nil {
		return nil, err
	}
	query.Set("tls", tls)
	for key, value := range s.Params {
		switch key {
		case "connectTimeout":
			key, value = "timeout", value+"ms"
		case "socketTimeout":
			key, value = "readTimeout", value+"ms"
		}
		query.Set(key, value)
	}
	config, err := mysql.ParseDSN("/?" + query.Encode())
	if err != nil {
		return nil, fmt.Errorf("the URL's parameters: %w", err)
	}
	config.User, config.Passwd, config.DBName = s.User, cmp.Or(s.Password, os.Getenv("MYSQL_PWD")), s.Name
	if strings.HasSuffix(s.Host, "]") { // the driver would put a second pair of brackets round it
		s.Host += ":3306"
	}
	if config.Addr = cmp.Or(s.Host, config.Addr); local {
		config.Net, config.Addr = "unix", socket
	}
	config.TLS = nil // so that it is made again, for this host's name
	config.Logger = &mysql.NopLogger{}
	return config, nil
}

// tlsModes gives the Go driver's words for those of MySQL's and MariaDB's other clients.
var tlsModes = map[string]string{
	"disabled": "false", "disable": "false", "preferred": "preferred", "required": "skip-verify", "trust": "skip-verify",
	"verify_ca": "true", "verify-ca": "true", "verify_identity": "true", "verify-full": "true",
}

func tlsMode(s dialect.Server) (string, error) {
	tls := "preferred"
	for _, key := range []string{"useSSL", "useSsl"} {
		if use, given := s.Take(key); given {
			tls = strings.ToLower(use)
		}
	}
	if verify, _ := s.Take("verifyServerCertificate"); verify == "true" && tls != "false" {
		tls = "true"
	} else if verify == "false" && tls == "true" {
		tls = "skip-verify"
	}
	for _, key := range []string{"sslMode", "ssl-mode", "sslmode"} {
		if mode, given := s.Take(key); given {
			if tls = tlsModes[strings.ToLower(mode)]; tls == "" {
				return "", fmt.Errorf("unknown %s %q%s", key, mode, suggest.Hint(mode, slices.Sorted(maps.Keys(tlsModes))))
			}
		}
	}
	return tls, nil
}

// setup takes UTC, not the stream's zone: a server knows zones by name only if
// their tables were loaded, and a TIMESTAMP printed in a repeated hour is ambiguous.
func setup(ctx context.Context, conn *sql.Conn) error {
	_, err := conn.ExecContext(ctx, "SET time_zone = '+00:00', sql_select_limit = 18446744073709551615")
	if err == nil {
		_, err = conn.ExecContext(ctx, "SET SESSION TRANSACTION READ ONLY")
	}
	return err
}

var types = map[string]dialect.Column{
	"BIT": {Type: tuple.Long, Mend: bitsToNumber}, "ENUM": {Type: tuple.Symbol},
	"DATE": {Type: tuple.Date}, "TIME": {Type: tuple.NanoTime},
	"DATETIME": {Type: tuple.NanoTimestamp}, "TIMESTAMP": {Type: tuple.NanoTimestamp, Mend: markUTC},
}

func init() {
	for typ, names := range map[tuple.Type]string{
		tuple.Int:    "TINYINT,SMALLINT,MEDIUMINT,INT,YEAR,UNSIGNED TINYINT,UNSIGNED SMALLINT,UNSIGNED MEDIUMINT",
		tuple.Long:   "BIGINT,UNSIGNED INT,UNSIGNED BIGINT",
		tuple.Double: "FLOAT,DOUBLE,DECIMAL",
		tuple.Blob:   "BINARY,VARBINARY,TINYBLOB,BLOB,MEDIUMBLOB,LONGBLOB,GEOMETRY,VECTOR",
	} {
		for name := range strings.SplitSeq(names, ",") {
			types[name] = dialect.Column{Type: typ}
		}
	}
}

func bitsToNumber(bits []byte) []byte {
	var n uint64
	for _, b := range bits {
		n = n<<8 | uint64(b)
	}
	return strconv.AppendUint(bits[:0], n, 10)
}

// markUTC leaves the zero date as it is, for nullValues to find.
func markUTC(text []byte) []byte {
	if bytes.HasPrefix(text, []byte("0000")) {
		return text
	}
	return append(text, 'Z')
}

// describe runs the query for no rows. One with a LIMIT of its own does start, and ends with the connection.
func describe(ctx context.Context, conn *sql.Conn, query string) ([]dialect.Column, string, error) {
	if _, err := conn.ExecContext(ctx, "SET sql_select_limit = 0"); err != nil {
		return nil, "", err
	}
	rows, err := conn.QueryContext(ctx, query)
	if err != nil {
		return nil, "", err
	}
	columns, err := dialect.Columns(rows, types)
	return columns, query, err
}
