package printable

import "testing"

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		`plain "café" 上证 \`: `plain "café" 上证 \`,
		"\x1b[2J\r\n":       `\x1b[2J\r\n`,
		"a\u202eb\u00a0":    `a\u202eb\u00a0`,
		"caf\xe9":           `caf\xe9`,
		"\ufffd":            "\ufffd",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}
