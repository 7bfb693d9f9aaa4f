package aggregate

import "math"

// A spread holds the sums of d and d*d, where d is each value's distance from the
// first one, the origin. Prices near 1e9 that differ by cents would lose every
// digit in a plain sum of squares; their distances are exact, and small. Equal
// values give exactly 0, and neither adding a row nor merging needs a division.
type spread struct{ n, origin, s1, s2 float64 }

// from returns the same rows, measured from another origin.
func (s spread) from(origin float64) spread {
	d := s.origin - origin
	nd := float64(s.n * d)
	return spread{s.n, origin, s.s1 + nd, s.s2 + float64(d*(s.s1+s.s1+nd))}
}

func joinSpreads(to, a, b *spread) {
	switch {
	case a.n == 0:
		*to = *b
	case b.n == 0:
		*to = *a
	default:
		moved := b.from(a.origin)
		*to = spread{a.n + b.n, a.origin, a.s1 + moved.s1, a.s2 + moved.s2}
	}
}

// add takes in a value, and returns its distance.
func (s *spread) add(x float64) float64 {
	if s.n == 0 {
		s.origin = x
	}
	d := x - s.origin
	s.n++
	s.s1 += d
	s.s2 += float64(d * d)
	return d
}

func (s *spread) visit(f fields) { f.floats(&s.n, &s.origin, &s.s1, &s.s2) }

// squares returns the sum of squared distances from the mean.
func (s *spread) squares() float64 { return max(s.s2-s.s1*s.s1/s.n, 0) }

func (s *spread) variance() float64   { return s.squares() / (s.n - 1) }
func (s *spread) varianceP() float64  { return s.squares() / s.n }
func (s *spread) deviation() float64  { return math.Sqrt(s.variance()) }
func (s *spread) deviationP() float64 { return math.Sqrt(s.varianceP()) }
func (s *spread) meanError() float64  { return s.deviation() / math.Sqrt(s.n) }

func spreads(p *Part, x int) *states[spread] {
	return shareStates(p, states[spread]{
		skip:   []int{x},
		addTo:  func(of []spread, in *rows) { addSpreads(of, in.slots, values[float64](in, x)) },
		join:   joinSpreads,
		fields: (*spread).visit,
	}, "spread", x)
}

func addSpreads(of []spread, slots []Slot, xs []float64) {
	for i, x := range xs[:len(slots)] {
		of[slots[i]].add(x)
	}
}

// A shape is a spread with the third and fourth powers too.
type shape struct {
	spread
	s3, s4 float64
}

// shifted returns the sums of (d+by)^3 and (d+by)^4.
func (s *shape) shifted(by float64) (s3, s4 float64) {
	horner := func(coefficients ...float64) (sum float64) {
		for _, c := range coefficients {
			sum = float64(sum*by) + c
		}
		return sum
	}
	return horner(s.n, float64(3*s.s1), float64(3*s.s2), s.s3), horner(s.n, float64(4*s.s1), float64(6*s.s2), float64(4*s.s3), s.s4)
}

func joinShapes(to, a, b *shape) {
	s3, s4 := b.s3, b.s4
	if a.n > 0 && b.n > 0 {
		s3, s4 = b.shifted(b.origin - a.origin)
	}
	to.s3, to.s4 = a.s3+s3, a.s4+s4
	joinSpreads(&to.spread, &a.spread, &b.spread)
}

func shapes(p *Part, x int) *states[shape] {
	return shareStates(p, states[shape]{
		skip: []int{x},
		addTo: func(of []shape, in *rows) {
			for i, v := range values[float64](in, x) {
				s := &of[in.slots[i]]
				d := s.add(v)
				s.s3 += float64(d * d * d)
				s.s4 += float64(d * d * d * d)
			}
		},
		join: joinShapes,
		fields: func(s *shape, f fields) {
			s.visit(f)
			f.floats(&s.s3, &s.s4)
		},
	}, "shape", x)
}

func (s *shape) skew(biased bool) float64 {
	if s.n < 3 {
		return null
	}
	cubes, _ := s.shifted(-s.s1 / s.n)
	g := cubes / s.n / s.varianceP() / s.deviationP()
	if biased {
		return g
	}
	return g * math.Sqrt(s.n*(s.n-1)) / (s.n - 2)
}

func (s *shape) kurtosis(biased bool) float64 {
	if s.n < 3 {
		return null
	}
	_, fourths := s.shifted(-s.s1 / s.n)
	k := fourths / s.n / s.varianceP() / s.varianceP()
	if biased {
		return k
	}
	return 3 + (s.n-1)*(float64((s.n+1)*k)-float64(3*(s.n-1)))/((s.n-2)*(s.n-3))
}

// A pair holds the spreads of two columns, and the sum of the products of their distances.
type pair struct {
	x, y spread
	xy   float64
}

func joinPairs(to, a, b *pair) {
	xy := b.xy
	if a.x.n > 0 && b.x.n > 0 {
		dx, dy := b.x.origin-a.x.origin, b.y.origin-a.y.origin
		xy += float64(dx*b.y.s1) + float64(dy*b.x.s1) + float64(b.x.n*dx*dy)
	}
	to.xy = a.xy + xy
	joinSpreads(&to.x, &a.x, &b.x)
	joinSpreads(&to.y, &a.y, &b.y)
}

func pairs(p *Part, x, y int) *states[pair] {
	return shareStates(p, states[pair]{
		skip: []int{x, y},
		addTo: func(of []pair, in *rows) {
			xs, ys := values[float64](in, x), values[float64](in, y)
			for i, slot := range in.slots {
				s := &of[slot]
				s.xy += float64(s.x.add(xs[i]) * s.y.add(ys[i]))
			}
		},
		join: joinPairs,
		fields: func(s *pair, f fields) {
			s.x.visit(f)
			s.y.visit(f)
			f.floats(&s.xy)
		},
	}, "pair", x, y)
}

// products returns the sum of the products of the distances from the two means.
func (s *pair) products() float64    { return s.xy - s.x.s1*s.y.s1/s.x.n }
func (s *pair) covariance() float64  { return s.products() / (s.x.n - 1) }
func (s *pair) covarianceP() float64 { return s.products() / s.x.n }

// beta is the slope of the first column on the second.
func (s *pair) beta() float64 { return s.products() / s.y.squares() }

func (s *pair) correlation() float64 {
	const flat = 1e-12
	if s.x.variance() < flat || s.y.variance() < flat {
		return null
	}
	return min(max(s.products()/math.Sqrt(s.x.squares()*s.y.squares()), -1), 1)
}
