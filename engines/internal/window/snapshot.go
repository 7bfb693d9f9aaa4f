package window

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/disk"
	"github.com/tickreplay/tickreplay/internal/setting"
)

// snapshots counts the input's rows, across restarts.
type snapshots struct {
	fs       disk.FS
	messages int64 // rows taken
	covered  int64 // rows in the latest snapshot
	skip     int64 // rows still to be skipped: see SkipCovered
}

// SnapshotMsgID returns the number of the last row that the latest snapshot covers.
func (e *Engine) SnapshotMsgID() int64 { return e.covered - 1 }

func (e *Engine) untilSnapshot() int64 {
	if every := e.config.SnapshotIntervalInMsgCount; every > 0 {
		return every - e.messages%every
	}
	return never
}

func (e *Engine) snapshotIsDue() bool {
	every := e.config.SnapshotIntervalInMsgCount
	return every > 0 && e.messages%every == 0 && !e.scouting
}

// skipCovered returns the first row from lo on that the loaded snapshot does not hold.
func (e *Engine) skipCovered(b *tuple.Batch, lo, hi int) int {
	n := min(e.skip, int64(hi-lo))
	e.skip -= n
	e.stats.Received += n
	e.stats.Dropped.InSnapshot += n
	for row := lo; row < lo+int(n) && e.observer != nil; row++ {
		e.observer.Row(e.rowEvent(b, row, engines.InSnapshot, whyCovered))
	}
	return lo + int(n)
}

func (e *Engine) snapshotPath(ending string) string {
	return filepath.Join(e.config.SnapshotDir, e.Name()+ending)
}

// saveSnapshot writes NAME.tmp, and once that is on the disk, renames NAME.snapshot
// to NAME.old and NAME.tmp to NAME.snapshot. A crash at any point leaves a whole snapshot.
func (e *Engine) saveSnapshot() error {
	// A restart does not write these rows' results again, so they must not be left in a buffer.
	if buffered, ok := e.outlet.Output.(interface{ Flush() error }); ok {
		if err := buffered.Flush(); err != nil {
			return err
		}
	}
	before := e.covered
	e.covered = e.messages
	data, err := e.MarshalBinary()
	if err == nil {
		err = e.replaceSnapshot(data)
	}
	if err != nil {
		e.covered = before
		return fmt.Errorf("engine %s cannot save its snapshot: %w", e.Name(), err)
	}
	return nil
}

func (e *Engine) replaceSnapshot(data []byte) error {
	fresh, current := e.snapshotPath(".tmp"), e.snapshotPath(".snapshot")
	if err := disk.WriteSynced(e.fs, fresh, data); err != nil {
		return err
	}
	if err := e.fs.Rename(current, e.snapshotPath(".old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := e.fs.Rename(fresh, current); err != nil {
		return err
	}
	return e.fs.SyncDir(e.config.SnapshotDir)
}

// loadSnapshot restores the latest snapshot, if there is one. Stats start from zero.
func (e *Engine) loadSnapshot() error {
	for _, ending := range []string{".snapshot", ".old"} { // a crash between the two renames leaves only the second
		path := e.snapshotPath(ending)
		data, err := e.fs.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = e.UnmarshalBinary(data)
		}
		if err != nil {
			return &setting.Error{Key: "snapshotDir", Err: fmt.Errorf("the snapshot %s cannot be loaded: %w; to start afresh, remove %s.snapshot and %[3]s.old", path, err, e.Name())}
		}
		e.stats, e.outlet.Written, e.finalEdge, e.finalEnd = engines.Stats{}, 0, never, never
		if e.rearm(); e.config.SkipCovered {
			e.skip = e.covered
		}
		break
	}
	return nil
}
