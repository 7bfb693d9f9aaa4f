package scenario

import (
	"context"

	"github.com/tickreplay/tickreplay/feedsim/relay"
	"github.com/tickreplay/tickreplay/internal/setting"
)

// raftGroup returns the group that holds the run's checkpoint, if there is one.
// A checkpoint covers the whole run, so one engine's group is that of all.
func (r *Run) raftGroup() string {
	for _, e := range r.scenario.Engines {
		if e.RaftGroup != "" && !r.options.NoSnapshots {
			return e.RaftGroup
		}
	}
	return ""
}

// checkRaftGroup refuses whatever a standby on another machine could not carry on with.
func (r *Run) checkRaftGroup() error {
	var errs setting.Errors
	var group, key string
	for _, t := range r.declared {
		switch name := t.engine.spec.RaftGroup; {
		case name == "":
		case group == "":
			group, key = name, t.key+".raftGroup"
			errs.Add(key, relay.CheckGroup(name))
		case name != group:
			errs.Addf(t.key+".raftGroup", "one checkpoint covers the whole run, so its engines can have only one raftGroup")
		}
	}
	if group == "" || r.options.NoSnapshots && !r.options.DryRun {
		return errs.Err()
	}
	for _, o := range r.outputs {
		if !o.isNATS() {
			errs.Addf(key, "with a raftGroup each output must go to nats://, where a standby can carry on and a deposed leader is shut out")
		}
	}
	for _, t := range r.declared {
		if t.engine.spec.SnapshotDir != "" {
			errs.Addf(t.key+".snapshotDir", "a raftGroup keeps the engine's state in its bucket: remove snapshotDir")
		}
	}
	if r.options.Checkpoint != "" || r.options.Rejects != "" {
		errs.Addf(key, "a standby may be on another machine, so a raftGroup goes with neither --checkpoint nor --rejects")
	}
	return errs.Err()
}

// A bucket is the store of a raftGroup.
type bucket struct{ *relay.Lease }

// lead stands by until this process is the one that writes the outputs.
func (r *Run) lead(ctx context.Context) (store, error) {
	lease, err := relay.Acquire(ctx, r.outputs[0].address, r.raftGroup(), r.checkpointEvery(), r.notify)
	if err != nil {
		return nil, err
	}
	for _, o := range r.outputs {
		o.publisher.Under(lease)
	}
	r.notify("leading " + lease.String())
	return bucket{lease}, nil
}

func (b bucket) load() ([]byte, error)  { return b.Load() }
func (b bucket) save(data []byte) error { return b.Save(data) }
func (b bucket) close() error           { return b.Close() }
