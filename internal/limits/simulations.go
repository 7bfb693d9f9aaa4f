package limits

// Generators and StreamBase simulations.
const (
	RuleDepth       = 40       // generators inside each other
	SimulationBytes = 16 << 20 // a .sbfs file
	XMLDepth        = 100      // its elements inside each other
)
