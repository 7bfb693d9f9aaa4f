package feedsim

import (
	"errors"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// sleep asks the kernel itself, with the thread's timer slack cut from 50 µs to nothing.
func sleep(d time.Duration) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, 1, 0, 0, 0) // if refused, the sleep is only less exact
	left := unix.NsecToTimespec(int64(d))
	for errors.Is(unix.ClockNanosleep(unix.CLOCK_MONOTONIC, 0, &left, &left), unix.EINTR) {
	}
}
