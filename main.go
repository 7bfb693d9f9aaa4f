// Tickreplay replays captured market data as timed feeds, into embedded
// time-series, daily and data view engines.
package main

import (
	"os"

	"github.com/tickreplay/tickreplay/cmd"
)

func main() { os.Exit(cmd.Main()) }
