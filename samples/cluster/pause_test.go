//go:build unix

package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

// The old leader wakes with unread trades, and believes that it still leads.
func TestPausedLeaderCannotWrite(t *testing.T) {
	t.Parallel()
	err := show(t.Context(), t.Output(), func(s *scene) error {
		if err := s.leader.Process.Signal(syscall.SIGSTOP); err != nil {
			return err
		}
		if err := s.awaitTakeover(); err != nil {
			return err
		}
		if err := s.leader.Process.Signal(syscall.SIGCONT); err != nil {
			return err
		}
		if err := s.leader.wait(); s.leader.ProcessState.ExitCode() != 3 || !strings.Contains(err.Error(), "another process has taken over") {
			return fmt.Errorf("the old leader was not deposed: %w", err)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
