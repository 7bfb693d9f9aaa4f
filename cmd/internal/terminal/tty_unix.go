//go:build linux || darwin || freebsd || netbsd || openbsd || dragonfly

package terminal

import (
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

// partingSignals end or suspend the process with no chance to tidy up, unless they are caught.
var partingSignals = []os.Signal{unix.SIGTSTP, unix.SIGQUIT, unix.SIGHUP}

// obey does what a caught signal would have done. Go never gives SIGTSTP its default back, so that is SIGSTOP.
func obey(sig os.Signal) {
	if sig != unix.SIGTSTP {
		signal.Reset(sig)
		_ = unix.Kill(os.Getpid(), sig.(unix.Signal)) // a process may always signal itself
		select {}
	}
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	defer signal.Stop(continued)
	_ = unix.Kill(os.Getpid(), unix.SIGSTOP)
	<-continued // the stop may take a moment, in which the terminal must not be taken again
}

func enableEscapes(*os.File) bool { return true }

// inForeground is true as well for a terminal that is not the process's own, where there is no job control.
func inForeground(terminal *os.File) bool {
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err != nil || int(int32(group)) == own
}

// A keyboard reads the process's own terminal, which leaves stdin to the data.
// Its methods do nothing on nil.
type keyboard struct {
	fd    int
	saved *unix.Termios // nil while the terminal is in its own mode
}

// openKeyboard returns nil if the process has no terminal.
func openKeyboard() *keyboard {
	fd, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	return &keyboard{fd: fd}
}

// read returns what has been typed, without waiting. The first call has the
// terminal hand over each key at once and echo none. Ctrl-C and Ctrl-Z stay signals.
func (k *keyboard) read() string {
	if k == nil {
		return ""
	}
	if k.saved == nil {
		saved, err := unix.IoctlGetTermios(k.fd, getTermios)
		if err != nil {
			return ""
		}
		mode := *saved
		mode.Lflag &^= unix.ICANON | unix.ECHO
		mode.Cc[unix.VMIN], mode.Cc[unix.VTIME] = 1, 0
		if unix.IoctlSetTermios(k.fd, setTermios, &mode) != nil {
			return ""
		}
		k.saved = saved
	}
	var typed [256]byte
	n, _ := unix.Read(k.fd, typed[:]) // it fails when there is nothing
	return string(typed[:max(n, 0)])
}

// release gives the terminal its own mode back.
func (k *keyboard) release() {
	if k != nil && k.saved != nil {
		_ = unix.IoctlSetTermios(k.fd, setTermios, k.saved) // it fails only if the terminal has gone
		k.saved = nil
	}
}

func (k *keyboard) close() {
	if k != nil {
		_ = unix.Close(k.fd) // nothing was written
	}
}
