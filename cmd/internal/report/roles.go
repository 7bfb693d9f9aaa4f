package report

import (
	"regexp"
	"slices"
	"strings"
)

// roles says which columns make a candle. Names propose them, and the values
// may refute it: first(bid) and max(size) are no candle.
type roles struct {
	open, high, low, close, volume int // or -1
	rows, misshapen                int64
}

var word = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

func findRoles(names []string) roles {
	find := func(words ...string) int {
		for _, wanted := range words {
			for i, name := range names {
				parts := word.FindAllString(name, -1)
				if (len(wanted) > 1 || len(parts) == 1) && slices.ContainsFunc(parts, func(part string) bool { return strings.EqualFold(part, wanted) }) {
					return i
				}
			}
		}
		return -1
	}
	return roles{
		open: find("open", "first", "o"), high: find("high", "max", "h"),
		low: find("low", "min", "l"), close: find("close", "last", "c"),
		volume: find("volume", "vol", "size", "qty", "quantity", "v"),
	}
}

func (r *roles) named() bool { return min(r.open, r.high, r.low, r.close) >= 0 }

func (r *roles) observe(values []float64) {
	if !r.named() {
		return
	}
	if r.rows++; values[r.low] > min(values[r.open], values[r.close]) || values[r.high] < max(values[r.open], values[r.close]) {
		r.misshapen++
	}
}

// candles allows a few misshapen rows, which vendors' bars do have.
func (r *roles) candles() bool { return r.named() && r.misshapen*10 <= r.rows }

func (r *roles) inCandle(column int) bool {
	return column == r.open || column == r.high || column == r.low || column == r.close
}
