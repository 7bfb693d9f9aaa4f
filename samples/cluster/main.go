// Command cluster starts three NATS servers on loopback, and replays trades through
// them to two workers and a standby. It kills a leading worker, then a server, and
// compares the bars with those of a single process.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

//go:embed *.yaml
var scenarios embed.FS

func main() {
	serveIfAsked()
	runIfAsked()
	if err := show(context.Background(), os.Stdout, killLeaderAndServer); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// A scene is a cluster in mid-replay.
type scene struct {
	*stage
	out                        io.Writer
	leader, standby, collector *process
}

func killLeaderAndServer(s *scene) error {
	fmt.Fprintln(s.out, "killing the leader of partition 0")
	s.leader.kill()
	if err := s.awaitTakeover(); err != nil {
		return err
	}
	server, err := s.cluster.leader(s.ctx, "bars.0")
	if err != nil {
		return err
	}
	fmt.Fprintln(s.out, "killing the server that leads bars.0")
	s.cluster.kill(server)
	return nil
}

func (s *scene) awaitTakeover() error {
	if err := s.standby.await("resuming from"); err != nil {
		return err
	}
	fmt.Fprintln(s.out, "the standby has resumed from the leader's checkpoint")
	return s.awaitBars()
}

// awaitBars waits for the bars of trades that have not been sent yet.
func (s *scene) awaitBars() error {
	err := s.collector.await(s.market.nextMinute())
	if err == nil {
		fmt.Fprintln(s.out, "bars are arriving")
	}
	return err
}

// show replays trades for as long as the mischief lasts, and a little longer.
func show(ctx context.Context, out io.Writer, mischief func(*scene) error) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	stage, err := newStage(ctx)
	if err != nil {
		return err
	}
	defer stage.close()
	fmt.Fprintln(out, "three servers have formed a cluster")

	s := &scene{stage: stage, out: out}
	feeder := s.run(s.market, "", "feed.yaml")
	worker := func(partition string) *process {
		return s.run(nil, partition, "worker.yaml", "--checkpoint-every", "500ms")
	}
	s.leader, s.collector = worker("0"), s.run(nil, "", "collect.yaml")
	other := worker("1")
	if err := s.leader.await("leading"); err != nil {
		return err
	}
	s.standby = worker("0")
	if err := s.standby.await("standing by"); err != nil {
		return err
	}
	fmt.Fprintln(out, "two workers lead a partition each, and a third stands by for partition 0")
	for _, step := range []func(*scene) error{(*scene).awaitBars, mischief, (*scene).awaitBars} {
		if err := step(s); err != nil {
			return err
		}
	}

	s.market.close()
	if err := errors.Join(feeder.wait(), s.standby.wait(), other.wait(), s.collector.wait()); err != nil {
		return err
	}
	single := s.run(&s.market.sent, "", "single.yaml")
	if err := single.wait(); err != nil {
		return err
	}
	got, want := slices.Sorted(strings.Lines(s.collector.stdout.String())), slices.Sorted(strings.Lines(single.stdout.String()))
	if !slices.Equal(got, want) {
		return fmt.Errorf("the cluster's %d bars differ from the %d of a single process", len(got)-1, len(want)-1)
	}
	fmt.Fprintf(out, "the cluster's %d bars are those of a single process: none lost, none doubled\n", len(got)-1)
	return nil
}
