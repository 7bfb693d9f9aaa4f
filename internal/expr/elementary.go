package expr

import "math"

// Package math's Log, Exp and Pow differ in the last bit from one CPU to the
// next, which would break the promise of equal bytes. These use only operations
// that IEEE 754 defines exactly, on pairs of doubles that carry about 70 good
// bits, so they also nearly always give the nearest double: pow(10, 2) is 100.

// A wide number is hi + lo, where lo is below hi's last bit.
type wide struct{ hi, lo float64 }

// exactSum returns a + b with no rounding error.
func exactSum(a, b float64) wide {
	sum := a + b
	fromB := sum - a
	return wide{sum, (a - (sum - fromB)) + (b - fromB)}
}

func (a wide) plus(b wide) wide {
	sum := exactSum(a.hi, b.hi)
	return exactSum(sum.hi, sum.lo+a.lo+b.lo)
}

func (a wide) times(b wide) wide {
	product := float64(a.hi * b.hi)
	return exactSum(product, math.FMA(a.hi, b.hi, -product)+float64(a.hi*b.lo)+float64(a.lo*b.hi))
}

func quotient(a float64, b wide) wide {
	q := a / b.hi
	return wide{q, (math.FMA(-q, b.hi, a) - float64(q*b.lo)) / b.hi}
}

var ln2 = wide{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}

// The coefficients of the two series: 2/(2k+1), and 1/k!.
var logSeries, expSeries = func() (logs [15]wide, exps [18]wide) {
	for k := range logs {
		logs[k] = quotient(2, wide{hi: float64(2*k + 1)})
	}
	factorial := 1.0
	for k := range exps {
		exps[k] = quotient(1, wide{hi: factorial})
		factorial *= float64(k + 1)
	}
	return logs, exps
}()

// series sums coefficients[k] * x^k. Only the first few terms are large enough
// to need wide arithmetic.
func series(coefficients []wide, few int, x wide) wide {
	var sum wide
	for k := len(coefficients) - 1; k >= few; k-- {
		sum.hi = math.FMA(sum.hi, x.hi, coefficients[k].hi)
	}
	for k := few - 1; k >= 0; k-- {
		sum = sum.times(x).plus(coefficients[k])
	}
	return sum
}

// wideLog writes x as m * 2^e with m near 1, and sums log m = 2 atanh((m-1)/(m+1)).
func wideLog(x float64) wide {
	m, e := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, e = m+m, e-1
	}
	s := quotient(m-1, exactSum(m, 1))
	return ln2.times(wide{hi: float64(e)}).plus(s.times(series(logSeries[:], 4, s.times(s))))
}

// wideExp writes x as k ln 2 + r with r near 0, and sums the series of e^r.
func wideExp(x wide) float64 {
	k := math.Round(x.hi / math.Ln2)
	return math.Ldexp(series(expSeries[:], 6, x.plus(ln2.times(wide{hi: -k}))).hi, int(k))
}

// beyond is an exponent past which e^x is infinite or 0 as a double.
const beyond = 800

func log(x float64) float64 {
	if x <= 0 {
		return math.NaN()
	}
	return wideLog(x).hi
}

func exp(x float64) float64 { return wideExp(wide{hi: max(-beyond, min(x, beyond))}) }

func pow(x, y float64) float64 {
	switch {
	case y == 0:
		return 1
	case y == 2:
		return x * x
	case x == 0 && y > 0:
		return 0
	case x == 0 || x < 0 && y != math.Trunc(y):
		return math.NaN()
	case x < 0 && math.Mod(y, 2) != 0:
		return -pow(-x, y)
	}
	logarithm := wideLog(math.Abs(x))
	if rough := logarithm.hi * y; math.Abs(rough) > beyond {
		return exp(rough)
	}
	return wideExp(logarithm.times(wide{hi: y}))
}
