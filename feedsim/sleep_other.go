//go:build !linux

package feedsim

import "time"

func sleep(d time.Duration) { time.Sleep(d) }
