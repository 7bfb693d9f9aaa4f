package limits

// Scenario files.
const (
	ScenarioBytes  = 16 << 20
	ScenarioValues = 2_000_000 // keys and values, once YAML aliases are written out
	ScenarioDepth  = 200       // values inside each other, likewise
)
