package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

// bars is an engine that makes open, high, low, close and volume.
type bars struct {
	name, window string
	key          *column
	ohlc         [4]*column
	volume       string // a field
	cumulative   *column
	filter       []string
	note         string
}

func (t *table) planBars() error {
	if !t.Bars {
		return nil
	}
	if t.time == nil {
		return optionErrorf("bars need a time, and no column of %s was found to be one: name it with --time", t.paths[0])
	}
	b := &bars{window: cmp.Or(t.Window, "1m")}
	if t.Window == "" && t.time.Type == tuple.Date {
		b.window = "7d"
	}
	if err := t.choosePrices(b); err != nil {
		return err
	}
	size, err := t.choose("--size", t.Size, sizes, hasValues)
	if err != nil {
		return err
	}
	if b.key, err = t.choose("--key", t.Key, symbols, func(c *column) bool { return c.Type == tuple.Symbol }); err != nil {
		return err
	}
	if size != nil {
		b.volume = size.Name
	}
	ctp := t.playing([]string{"openinterest", "持仓量"}, hasValues) != nil && b.ohlc[0] == b.ohlc[3] && t.playing(bids, hasValues) != nil
	if size != nil && t.Size == "" && (ctp || size.falls == 0 && size.rises >= 20) {
		b.cumulative, b.volume = size, "traded_"+size.Name
	}
	t.bars = b
	return nil
}

func hasValues(c *column) bool { return c.Type.IsNumber() && (c.most > 0 || c.least < 0) }

// choose returns the column that a flag names, or else the one that plays a role, or else nil.
func (t *table) choose(flag, name string, role []string, fits func(*column) bool) (*column, error) {
	if name == "" {
		return t.playing(role, fits), nil
	}
	c, err := t.find(flag, name)
	switch {
	case err != nil:
		return nil, err
	case c.joined:
		return nil, optionErrorf("%s: column %d of %s is part of the time", flag, c.number, t.paths[0])
	case flag != "--key" && !c.Type.IsNumber():
		return nil, optionErrorf("%s: column %d of %s holds no numbers", flag, c.number, t.paths[0])
	}
	return c, nil
}

func (t *table) choosePrices(b *bars) error {
	for i, role := range ohlc {
		b.ohlc[i] = t.playing(role, hasValues)
	}
	if t.Price == "" && !slices.Contains(b.ohlc[:], nil) {
		return nil
	}
	price, err := t.choose("--price", t.Price, slices.Concat(trades, ohlc[3][:1], bids, asks), hasValues)
	if err != nil {
		return err
	}
	if price == nil {
		i := slices.IndexFunc(t.columns, func(c *column) bool { return c.Type == tuple.Double && hasValues(c) && !c.plays(sizes) })
		if i < 0 {
			return optionErrorf("bars need a price, and no column of %s looks like one: name it with --price", t.paths[0])
		}
		price = t.columns[i]
		t.doubt(false, "bars are made of %s, for want of a column named price: choose another with --price", price.Name)
	}
	b.ohlc = [4]*column{price, price, price, price}

	// A feed of orders holds its trades among them.
	if action := t.playing([]string{"action"}, func(c *column) bool { return c.texts["T"] && c.texts["A"] }); action != nil {
		b.filter, b.note = append(b.filter, action.Name+` == "T"`), "trades only"
	} else if strings.HasPrefix(t.vendor, "LOBSTER") {
		b.filter, b.note = append(b.filter, "type in [4, 5]"), "executions only"
	} else if price.least == 0 || price.least > 0 && price.filled < t.rows {
		b.filter, b.note = append(b.filter, price.Name+" > 0"), "some rows have no price"
	}
	return nil
}

func (b *bars) metrics() []string {
	var list []string
	for i, name := range []string{"open", "high", "low", "close"} {
		list = append(list, fmt.Sprintf("%s(%s) as %s", []string{"first", "max", "min", "last"}[i], b.ohlc[i].Name, name))
	}
	if b.volume == "" {
		return append(list, fmt.Sprintf("count(%s) as ticks", b.ohlc[3].Name))
	}
	return append(list, fmt.Sprintf("sum(%s) as volume", b.volume))
}
