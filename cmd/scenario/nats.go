package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tickreplay/tickreplay/feedsim/output"
	"github.com/tickreplay/tickreplay/feedsim/relay"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/setting"
	"github.com/tickreplay/tickreplay/internal/suggest"
)

// An inlet is a subject that the run reads, for one or more of its streams. A program
// that builds such scenarios imports the NATS client, as package relay describes.
type inlet struct {
	relay.Address
	streams     []*table
	description *relay.Description // if Build has needed it
}

func (r *Run) address(url string) (relay.Address, error) {
	url, err := expandURL(url)
	if err != nil {
		return relay.Address{}, err
	}
	return relay.ParseAddress(url, r.scenario.Dir)
}

// subscribe gives a stream its subjects and its columns.
func (r *Run) subscribe(t *table, s *Stream) error {
	var errs setting.Errors
	errs.Add("", checkSubscription(s))
	if slices.ContainsFunc(r.scenario.Streams, func(s Stream) bool { return len(s.NATS) == 0 }) {
		errs.Addf("nats", "a feed from nats:// brings its own clock, so the run can have no other kind of stream: send those through it too")
	}
	var first *inlet
	for i, url := range s.NATS {
		a, err := r.address(url)
		if errs.Add(setting.Key("nats", i), err); err != nil || t.unwanted {
			continue
		}
		at := slices.IndexFunc(r.inlets, func(known *inlet) bool { return known.String() == a.String() })
		if at < 0 {
			at, r.inlets = len(r.inlets), append(r.inlets, &inlet{Address: a})
		}
		if slices.Contains(r.inlets[at].streams, t) {
			errs.Addf(setting.Key("nats", i), "%s is listed twice", a)
		}
		if r.inlets[at].streams = append(r.inlets[at].streams, t); first == nil {
			first = r.inlets[at]
		}
	}
	switch {
	case s.Fields != nil:
		t.Schema, t.known = tuple.Schema{}, true
		for i := range s.Fields {
			f, err := s.Fields[i].mapped(false)
			t.Schema, t.known = append(t.Schema, tuple.Field{Name: f.Name, Type: f.Type, Of: f.Of}), t.known && err == nil
			for _, e := range setting.Split(err) {
				if !errors.Is(e, errUnsure) {
					errs.Add(setting.Key("fields", i), e)
				}
			}
		}
	case len(errs) == 0 && first != nil:
		errs.Add("nats", r.takeColumns(t, first))
	}
	return errs.Err()
}

// checkSubscription refuses what would change a feed's rows. The replay does the same for their times.
func checkSubscription(s *Stream) error {
	var errs setting.Errors
	errs.Add("", checkKind(s, "nats", "stream"))
	refuse := func(set bool, key, name string) {
		if set {
			errs.Addf(key, "a feed from another run is replayed as it was sent, so %s belongs in the scenario that sends it", name)
		}
	}
	refuse(s.Filter != "", "filter", "a stream's filter")
	refuse(s.Zone != "", "zone", "a stream's zone")
	for i, f := range s.Fields {
		refuse(f.Expr != "", setting.Key("fields", i, "expr"), "a computed field")
	}
	for _, kind := range sourceKinds {
		if kind.isSet(s) {
			errs.Addf("nats", "a stream takes its rows from %s or from nats, not both", kind.key)
		}
	}
	return errs.Err()
}

// takeColumns waits for a feed to begin, for the sake of a stream that lists no fields.
func (r *Run) takeColumns(t *table, from *inlet) (err error) {
	if from.description == nil {
		ctx, giveUp := context.WithCancel(r.building)
		defer giveUp()
		waiting := r.notify
		if r.options.DryRun {
			waiting = func(string) { giveUp() }
		}
		if from.description, err = relay.Describe(ctx, from.Address, waiting); err != nil {
			if ctx.Err() != nil && r.building.Err() == nil {
				err = fmt.Errorf("no feed has begun at %s, so the stream's columns are not known: list its fields", from)
			}
			return unreachable{err}
		}
	}
	i, err := from.tableOf(t, from.description)
	if err == nil {
		t.Schema, t.Keys, t.known = from.description.Tables[i].Schema, from.description.Tables[i].Keys, true
	}
	return err
}

// ErrUnreachable marks a Problem that lies with a NATS server, not with the scenario.
var ErrUnreachable = errors.New("the feed cannot be read")

type unreachable struct{ error }

func (unreachable) Is(target error) bool { return target == ErrUnreachable }
func (u unreachable) Unwrap() error      { return u.error }

// tableOf returns which of a feed's tables a stream reads: the one of its name, or else the only one.
func (s *inlet) tableOf(t *table, d *relay.Description) (int, error) {
	var names []string
	for _, sent := range d.Tables {
		names = append(names, sent.Name)
	}
	i := slices.Index(names, t.Name)
	if len(names) == 1 && s.streams[0] == t && (i == 0 || len(s.streams) == 1) {
		return 0, nil
	} else if i < 0 {
		return 0, fmt.Errorf("the feed at %s has no table %q%s", s, t.Name, suggest.Hint(t.Name, names))
	}
	return i, nil
}

// newSubscriber returns the replay's feed.
func (r *Run) newSubscriber() *relay.Subscriber {
	var list []relay.Subscription
	for _, s := range r.inlets {
		list = append(list, relay.Subscription{From: s.Address, Route: func(d *relay.Description) (relay.Routes, error) {
			routes, errs := r.route(s, d)
			return routes, r.scenario.locate(errs)
		}})
	}
	return relay.NewSubscriber(list, r.symbols, r.notify)
}

// route checks a feed that has begun against the scenario.
func (r *Run) route(s *inlet, d *relay.Description) (routes relay.Routes, errs setting.Errors) {
	routes = relay.Routes{Streams: slices.Repeat([]int{-1}, len(d.Tables)), Witnesses: make([]tuple.Sink, len(d.Scouts))}
	wanted := slices.DeleteFunc(slices.Clone(r.streams), func(t *table) bool { return t.unwanted })
	for _, t := range s.streams {
		i, err := s.tableOf(t, d)
		if errs.Add(t.key+".nats", err); err != nil {
			continue
		}
		if routes.Streams[i] = slices.Index(wanted, t); !d.Tables[i].Schema.Equal(t.Schema) {
			errs.Addf(t.key+".fields", "stream %q has the columns (%s), but the feed at %s has (%s)", t.Name, t.Schema, s, d.Tables[i].Schema)
		}
	}
	if d.Partitions > 1 && len(errs) == 0 {
		errs.Add("", r.bindWitnesses(s, d, routes.Witnesses))
	}
	return routes, errs
}

func (o *outlet) isNATS() bool { return strings.HasPrefix(o.to, relay.Scheme) }

func (r *Run) checkNATS(o *outlet) error {
	var errs setting.Errors
	if o.spec.Partitions == 0 && o.spec.Workers != "" {
		errs.Addf("workers", "workers needs partitions and partitionBy")
	}
	if o.isNATS() && o.spec.Current {
		errs.Addf("current", "a subject cannot take rows back, so current belongs in the scenario that reads it")
	}
	return errs.Err()
}

// publish makes the destination of an output to nats://.
func (r *Run) publish(o *outlet, tables []output.Table, options output.Options) (Destination, error) {
	var errs setting.Errors
	a, err := r.address(o.spec.To)
	if err != nil {
		return nil, &setting.Error{Key: "to", Err: err}
	}
	o.address = a
	split := relay.Split{Partitions: o.spec.Partitions, By: o.spec.PartitionBy}
	if _, err := relay.NewPublisher(a, tables, split, options); err != nil { // before the workers are held against the same mistakes
		return nil, err
	}
	if o.spec.Workers != "" {
		split.Scouts, err = r.scoutsFor(o, tables)
		errs.Add("workers", err)
	}
	p, err := relay.NewPublisher(a, tables, split, options)
	if errs.Add("", err); len(errs) > 0 {
		return nil, errs.Err()
	}
	for _, name := range p.Subjects() {
		if slices.Contains(r.subjectNames(), name) {
			errs.Addf("to", "this run also reads or writes the subject %s: choose another", name)
			break
		}
	}
	if r.resumable() && slices.ContainsFunc(r.engines, func(e *engine) bool { return e.spec.OutputElapsedMicroseconds }) {
		errs.Addf("to", "a run that resumes checks the subject's rows against its own, so it cannot have outputElapsedMicroseconds")
	}
	o.publisher = p
	return p, errs.Err()
}

// subjectNames lists the subjects that the run reads and writes.
func (r *Run) subjectNames() (names []string) {
	for _, s := range r.inlets {
		names = append(names, s.Subject())
	}
	for _, o := range r.outputs {
		if o.publisher != nil {
			names = append(names, o.publisher.Subjects()...)
		}
	}
	return names
}
