package window

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/engines/internal/grid"
	"github.com/tickreplay/tickreplay/engines/internal/metric"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/limits"
	"github.com/tickreplay/tickreplay/internal/setting"
)

// off stands for a length that is not given.
const off = -1

// rules are the settings that decide which rows are in which result, checked and in ticks.
type rules struct {
	timeField   tuple.Field
	timeColumns []int // none under system time
	keyColumns  []int
	keyFields   tuple.Schema

	step    int64
	steps   []int64 // of each size
	longest int64   // the most steps
	shift   int64   // 1 with closed=right: see package grid
	byStart bool
	fills   bool

	system       bool
	lag          int64 // acceptedDelay under system time, which only moves each row back
	delay        int64 // acceptedDelay under event time
	update       int64
	force        int64
	subLo, subHi int64 // subHi is 0 if there is no subWindow
	purgeNanos   int64 // 0 if keys are not purged
	purgeDaily   bool
	sessionWait  int64 // forceTriggerSessionEndTime
}

// A checker reads a configuration and gathers its mistakes.
type checker struct {
	setting.Errors
	*Config
	rules
}

func readRules(c *Config, days *Days) (rules, grid.Config, setting.Errors) {
	k := &checker{Config: c}
	k.Add("name", engines.CheckName(c.Name))
	k.readTime()
	k.readKeys()
	k.readWindows()
	k.readOptions()
	k.checkMixes()
	g := grid.Config{
		Type: k.timeField.Type, Zone: c.Zone, Step: k.step, Right: k.shift == 1, RoundTime: c.RoundTime == nil || *c.RoundTime,
	}
	if k.sessionWait = off; days != nil {
		k.readDays(days, &g)
	}
	return k.rules, g, k.Errors
}

// joined is the type of a date together with a time of day.
var joined = map[tuple.Type]tuple.Type{tuple.Second: tuple.DateTime, tuple.Time: tuple.Timestamp, tuple.NanoTime: tuple.NanoTimestamp}

// readTime leaves timeField with no type if it cannot be known.
func (k *checker) readTime() {
	k.system, k.timeField.Name = k.UseSystemTime, "time"
	var fields tuple.Schema
	for i, name := range k.TimeColumn {
		column, err := k.Input.Find(name)
		if k.Add(setting.Key("timeColumn", i), err); err == nil {
			k.timeColumns, fields = append(k.timeColumns, column), append(fields, k.Input[column])
		}
	}
	if len(fields) == 1 {
		k.timeField.Name = fields[0].Name
	}
	switch {
	case k.system:
		k.timeField.Type, k.timeColumns = tuple.Timestamp, nil
	case len(k.TimeColumn) == 0:
		k.Addf("timeColumn", "the engine needs timeColumn, or else useSystemTime to window rows by their arrival")
	case len(fields) < len(k.TimeColumn):
	case len(fields) == 1 && fields[0].Type.IsTemporal():
		k.timeField.Type = fields[0].Type
	case len(fields) == 1:
		k.Addf("timeColumn", "timeColumn %q has the type %s, which is not a time", fields[0].Name, fields[0].TypeName())
	case len(fields) == 2 && fields[0].Type == tuple.Date && joined[fields[1].Type] != 0:
		k.timeField.Type = joined[fields[1].Type]
	default:
		k.Addf("timeColumn", "timeColumn is one column, or a date and then a second, time or nanotime, not (%s)", fields)
	}
}

func (k *checker) readKeys() {
	for i, name := range k.KeyColumn {
		switch column, err := k.Input.Find(name); {
		case err != nil:
			k.Add(setting.Key("keyColumn", i), err)
		case slices.Contains(k.keyColumns, column):
			k.Addf(setting.Key("keyColumn", i), "keyColumn has %q twice", name)
		default:
			k.keyColumns, k.keyFields = append(k.keyColumns, column), append(k.keyFields, k.Input[column])
		}
	}
}

// ticks returns a length that is at least the given number of ticks, or off.
func (k *checker) ticks(key string, l engines.Length, least int64) int64 {
	if l.IsZero() || k.timeField.Type == 0 {
		return off
	}
	name, _, _ := strings.Cut(key, ".")
	switch n, err := l.In(k.timeField.Type); {
	case err != nil:
		k.Addf(key, "%s: %w", name, err)
	case n < least && least > 0:
		k.Addf(key, "%s must be above zero, not %s", name, l)
	case n < least:
		k.Addf(key, "%s cannot be negative, as %s is", name, l)
	case n > limits.WindowTicks:
		k.Addf(key, "%s is too long: %s is more than %d ticks", name, l, int64(limits.WindowTicks))
	default:
		return n
	}
	return off
}

func (k *checker) readWindows() {
	if k.Step.IsZero() {
		k.Addf("step", "the engine needs step: how far each window is from the next. For windows that do not overlap, give windowSize again")
	}
	if len(k.WindowSize) == 0 || slices.ContainsFunc(k.WindowSize, engines.Length.IsZero) {
		k.Addf("windowSize", "the engine needs windowSize: a duration such as 1m, or a count of the time column's ticks")
	}
	if len(k.WindowSize) > limits.WindowSizes {
		k.Addf("windowSize", "windowSize has %d entries, and the limit is %d", len(k.WindowSize), limits.WindowSizes)
	}
	k.step = k.ticks("step", k.Step, 1)
	for i, l := range k.WindowSize {
		key, steps := setting.Key("windowSize", i), int64(0)
		switch size := k.ticks(key, l, 1); {
		case size == off || k.step == off:
		case size%k.step != 0:
			k.Addf(key, "windowSize %s is not a multiple of step %s: a window is a whole number of steps", l, k.Step)
		case size/k.step > limits.WindowSteps:
			k.Addf(key, "windowSize %s is %d times step %s, and the limit is %d", l, size/k.step, k.Step, limits.WindowSteps)
		default:
			steps = size / k.step
		}
		k.steps, k.longest = append(k.steps, steps), max(k.longest, steps)
	}
	switch strings.ToLower(k.Closed) {
	case "", "left":
	case "right":
		k.shift = 1
	default:
		k.Addf("closed", "closed is left or right, not %.40q", k.Closed)
	}
	k.byStart, k.fills = k.UseWindowStartTime, metric.Fills(k.Fill)
	k.readSubWindow()
}

func (k *checker) readSubWindow() {
	if len(k.SubWindow) == 0 {
		return
	}
	if len(k.SubWindow) != 2 || slices.ContainsFunc(k.SubWindow, engines.Length.IsZero) {
		k.Addf("subWindow", "subWindow is two offsets from the window's left edge, as in [0s, 10s]")
		return
	}
	k.subLo, k.subHi = k.ticks("subWindow.0", k.SubWindow[0], 0), k.ticks("subWindow.1", k.SubWindow[1], 1)
	switch {
	case k.subLo == off || k.subHi == off || k.step == off:
	case k.longest > 1:
		k.Addf("subWindow", "subWindow needs windowSize equal to step: in windows that overlap, a row has no one offset")
	case k.subLo >= k.subHi || k.subHi > k.step:
		k.Addf("subWindow", "subWindow [%s, %s] must rise, and end within windowSize %s", k.SubWindow[0], k.SubWindow[1], k.Step)
	}
}

const maxWorkers = 63

func (k *checker) readOptions() {
	k.update, k.force = k.ticks("updateTime", k.UpdateTime, 0), k.ticks("forceTriggerTime", k.ForceTriggerTime, 0)
	if k.delay = max(k.ticks("acceptedDelay", k.AcceptedDelay, 0), 0); k.system {
		k.lag, k.delay = k.delay, 0
	}
	if k.update > 0 && k.step > 0 && k.step%k.update != 0 {
		k.Addf("updateTime", "step %s is not a multiple of updateTime %s, which cuts each step into equal slices", k.Step, k.UpdateTime)
	}
	if k.KeyPurgeFreqInSec < -1 {
		k.Addf("keyPurgeFreqInSec", "keyPurgeFreqInSec is a number of seconds, or -1 for never, not %d", k.KeyPurgeFreqInSec)
	}
	k.purgeNanos = times(max(k.KeyPurgeFreqInSec, 0), int64(time.Second))
	if k.Parallelism < 0 || k.Parallelism > maxWorkers {
		k.Addf("parallelism", "parallelism is from 1 to %d, not %d", maxWorkers, k.Parallelism)
	}
	keys := []string{"garbageSize", "maxFillGap", "snapshotIntervalInMsgCount"}
	for i, n := range []int64{int64(k.GarbageSize), k.MaxFillGap, k.SnapshotIntervalInMsgCount} {
		if n < 0 {
			k.Addf(keys[i], "%s must be above zero, not %d", keys[i], n)
		}
	}
}

func (k *checker) checkMixes() {
	updates, forces, purges, sub := !k.UpdateTime.IsZero(), !k.ForceTriggerTime.IsZero(), k.purgeNanos > 0, len(k.SubWindow) > 0
	for _, mix := range []struct {
		found           bool
		key, other, why string
	}{
		{k.byStart && len(k.WindowSize) > 1, "useWindowStartTime", "a list in windowSize", "its windows start at different times"},
		{updates && k.system, "updateTime", "useSystemTime", "its slices are of the time column, which is then not used"},
		{forces && k.system, "forceTriggerTime", "useSystemTime", "the clock closes every key's windows already"},
		{forces && updates, "forceTriggerTime", "updateTime", "one closes a quiet key's window, and the other keeps it open for updates"},
		{k.delay > 0 && updates, "acceptedDelay", "updateTime", "early results need each key's rows in order"},
		{k.delay > 0 && forces, "acceptedDelay", "forceTriggerTime", "each says when a window stops taking rows"},
		{purges && k.fills, "keyPurgeFreqInSec", "fill", "a key that is forgotten cannot be filled"},
		{sub && k.update > 0, "subWindow", "an updateTime above 0", "a subWindow gives one result for each window"},
		{sub && k.system, "subWindow", "useSystemTime", "its offsets are of the time column, which is then not used"},
	} {
		if mix.found {
			k.Addf(mix.key, "%s cannot go with %s: %s", mix.key, mix.other, mix.why)
		}
	}
	if k.longest > 0 && k.lag > k.longest*k.step {
		k.Addf("acceptedDelay", "with useSystemTime, acceptedDelay %s cannot exceed windowSize: a row would skip a whole window", k.AcceptedDelay)
	}
	if purges && !forces {
		k.Addf("keyPurgeFreqInSec", "keyPurgeFreqInSec needs forceTriggerTime: without it a quiet key's last window never closes")
	}
	if k.SnapshotDir != "" && k.SnapshotIntervalInMsgCount == 0 {
		k.Addf("snapshotDir", "snapshotDir needs snapshotIntervalInMsgCount: the number of rows from one snapshot to the next")
	}
	if k.SnapshotDir == "" && k.SnapshotIntervalInMsgCount > 0 {
		k.Addf("snapshotIntervalInMsgCount", "snapshotIntervalInMsgCount needs snapshotDir: the folder for the snapshots")
	}
}

func (k *checker) readDays(d *Days, g *grid.Config) {
	g.Daily, g.MergeSessionEnd, g.MergeLastWindow = true, d.MergeSessionEnd, d.MergeLastWindow
	k.purgeDaily, k.sessionWait = d.KeyPurgeDaily, k.ticks("forceTriggerSessionEndTime", d.ForceTriggerSessionEndTime, 1)
	if g.Type == tuple.Month {
		k.Addf("timeColumn", "a daily engine cannot have a timeColumn of months: use the kind timeseries")
		return
	}
	var err error
	g.Sessions, err = grid.ReadSessions(cmp.Or(g.Type, tuple.NanoTime), d.SessionBegin, d.SessionEnd, d.MergeSession)
	k.Add("", err)
	keys := []string{"mergeSessionEnd", "mergeLastWindow", "forceTriggerSessionEndTime"}
	for i, given := range []bool{d.MergeSessionEnd, d.MergeLastWindow, !d.ForceTriggerSessionEndTime.IsZero()} {
		if given && len(d.SessionBegin) == 0 {
			k.Addf(keys[i], "%s needs sessionBegin: it acts at the end of a session", keys[i])
		}
	}
	if d.MergeLastWindow && len(k.SubWindow) > 0 {
		k.Addf("subWindow", "subWindow cannot go with mergeLastWindow: a joined window would have two subWindows")
	}
}
