package golden

import (
	"github.com/tickreplay/tickreplay/cmd/internal/compare"
	"github.com/tickreplay/tickreplay/cmd/scenario"
)

func explainCommand(*scenario.Scenario, *scenario.Run, compare.Difference) string { return "" }
