//go:build sqlite

package main

import _ "github.com/tickreplay/tickreplay/feedsim/sqldb/sqlite"
