package scenario

import (
	"cmp"
	"context"
	"encoding"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/tickreplay/tickreplay/internal/codec"
	"github.com/tickreplay/tickreplay/internal/disk"
)

const checkpointVersion = 1

type stateful interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

type resumableDestination interface {
	stateful
	Sync() error
}

// A store keeps a run's latest checkpoint, for one process at a time.
type store interface {
	fmt.Stringer
	// load returns nil if there is none.
	load() ([]byte, error)
	// save replaces the checkpoint, whole or not at all.
	save(data []byte) error
	close() error
}

// A folder is the store of --checkpoint.
type folder struct {
	fs     disk.FS
	dir    string
	unlock func() error
}

func openFolder(files disk.FS, dir string) (*folder, error) {
	unlock, err := disk.Lock(filepath.Join(dir, "lock"))
	if errors.Is(err, disk.ErrLocked) {
		err = fmt.Errorf("%s: another process is running with this checkpoint folder", dir)
	}
	return &folder{files, dir, unlock}, err
}

func (f *folder) String() string         { return filepath.Join(f.dir, "checkpoint") }
func (f *folder) save(data []byte) error { return disk.Replace(f.fs, f.String(), data) }
func (f *folder) close() error           { return f.unlock() }

func (f *folder) load() ([]byte, error) {
	data, err := f.fs.ReadFile(f.String())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return append([]byte{}, data...), err // an empty file is a damaged one
}

func (r *Run) resumable() bool { return r.options.Checkpoint != "" || r.raftGroup() != "" }

func (r *Run) checkpointEvery() time.Duration { return cmp.Or(r.options.CheckpointEvery, time.Second) }

// A checkpointer saves a run's state as it goes.
//
// The state is taken between two steps, and holds the length of each output file.
// It replaces the last checkpoint only once those bytes are on the disk. So after
// any crash the files are at least as long as the checkpoint says, and cutting them
// back to that gives exactly the run as it then was.
type checkpointer struct {
	*Run
	store       store
	fingerprint fingerprint
}

func (r *Run) runWithCheckpoints(ctx context.Context) (err error) {
	c := checkpointer{Run: r}
	if r.raftGroup() != "" {
		c.store, err = r.lead(ctx)
	} else {
		c.store, err = openFolder(r.fs, r.options.Checkpoint)
	}
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, c.store.close()) }()
	if c.fingerprint, err = r.takeFingerprint(); err != nil {
		return err
	}
	complete, err := c.resume()
	if err != nil || complete {
		_ = r.closeOutputs(false) // err says more
		return err
	}

	// The first checkpoint is saved before any row, so that nothing the run leaves
	// behind, such as an engine's snapshot, is ever found without one.
	r.replay.Between(c.saveNow)
	saving, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- c.keepSaving(saving) }()
	err = r.replay.Run(ctx)
	stop()
	err = cmp.Or(<-stopped, err)
	if err == nil {
		_, err = r.rejects.flush()
		err = cmp.Or(err, c.syncRejects())
	} else if ctx.Err() != nil && r.stoppedCleanly(err) {
		err = cmp.Or(c.saveNow(), err)
	}
	if err = r.finish(err); err != nil {
		return err
	}
	return c.store.save(c.seal(true, nil))
}

// stoppedCleanly reports whether the replay was cancelled between two steps, rather than within a write.
func (r *Run) stoppedCleanly(err error) bool {
	return r.actions.started && err == context.Canceled //nolint:errorlint // a wrapped one comes from an output
}

// keepSaving saves a checkpoint at each interval. The replay pauses only while the
// state is copied, and a large state stretches the interval to twenty such pauses.
func (c *checkpointer) keepSaving(ctx context.Context) error {
	every := c.checkpointEvery()
	var pause time.Duration
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(max(every, 20*pause)):
		}
		taken := make(chan []byte, 1)
		c.replay.Between(func() error {
			began := time.Now()
			state, err := c.state()
			if pause = time.Since(began); err == nil {
				taken <- state
			}
			return err
		})
		select {
		case <-ctx.Done():
			return nil
		case state := <-taken:
			if err := c.save(state); err != nil {
				c.replay.Between(func() error { return err })
				return err
			}
		}
	}
}

func (c *checkpointer) saveNow() error {
	state, err := c.state()
	if err != nil {
		return err
	}
	return c.save(state)
}

// parts lists all that has a state. Outputs come last, since restoring them cuts files.
func (c *checkpointer) parts() []stateful {
	parts := []stateful{c.replay, &c.actions}
	if c.subscriber != nil {
		parts = append(parts, c.subscriber)
	}
	for _, e := range c.engines {
		parts = append(parts, e.Engine)
	}
	for _, o := range c.outputs {
		parts = append(parts, o.Destination.(resumableDestination))
	}
	return parts
}

func (c *checkpointer) state() ([]byte, error) {
	var e codec.Encoder
	for _, part := range c.parts() {
		data, err := part.MarshalBinary()
		if err != nil {
			return nil, err
		}
		e.Bytes(data)
	}
	length, err := c.rejects.flush()
	if e.Int(length); c.sharedStdout != nil {
		err = cmp.Or(err, c.sharedStdout.Flush())
	}
	return e.Data, err
}

func (c *checkpointer) save(state []byte) error {
	for _, o := range c.outputs {
		if err := o.Destination.(resumableDestination).Sync(); err != nil {
			return err
		}
	}
	if err := c.syncRejects(); err != nil {
		return err
	}
	return c.store.save(c.seal(false, state))
}

func (c *checkpointer) syncRejects() error {
	if c.rejects == nil {
		return nil
	}
	if err := c.rejects.file.Sync(); err != nil {
		return err
	}
	return c.fs.SyncDir(filepath.Dir(c.rejects.path))
}

func (c *checkpointer) seal(complete bool, state []byte) []byte {
	var e codec.Encoder
	c.fingerprint.encode(&e)
	e.Bool(complete)
	e.Bytes(state)
	return codec.Seal("checkpoint", checkpointVersion, e.Data)
}

// resume restores the stored checkpoint, if there is one.
func (c *checkpointer) resume() (complete bool, err error) {
	data, err := c.store.load()
	if err != nil {
		return false, err
	}
	if data == nil {
		return false, c.rejects.open(0)
	}
	if complete, err = c.restore(data); err != nil {
		return false, fmt.Errorf("%s: cannot resume: %w; remove it to start again", c.store, err)
	}
	if complete {
		c.notify(fmt.Sprintf("%s: this run is already complete; remove it to start again", c.store))
		return true, nil
	}
	c.notify(fmt.Sprintf("resuming from %s", c.store))
	for _, o := range c.outputs {
		if o.isLive() && !o.isNATS() {
			c.warn("stdout and sockets cannot take rows back, so their consumers may see again the rows written after the last checkpoint")
			break
		}
	}
	return false, nil
}

func (c *checkpointer) restore(data []byte) (complete bool, err error) {
	_, payload, err := codec.Open("checkpoint", checkpointVersion, data)
	if err != nil {
		return false, err
	}
	d := codec.NewDecoder(payload)
	saved := decodeFingerprint(d)
	complete, state := d.Bool(), d.Bytes()
	if err := cmp.Or(d.Close(), c.fingerprint.matches(saved)); err != nil || complete {
		return complete, err
	}
	d = codec.NewDecoder(state)
	for _, part := range c.parts() {
		if err := part.UnmarshalBinary(d.Bytes()); err != nil {
			return false, err
		}
	}
	length := d.Int()
	if err := d.Close(); err != nil {
		return false, err
	}
	return false, c.rejects.open(length)
}
