package limits

// Limits on how timestamps are described.
const (
	// PatternBytes is the length of the longest timestamp pattern.
	PatternBytes = 256
	// TemplateBytes is the length of the longest builder template.
	TemplateBytes = 1024
)
