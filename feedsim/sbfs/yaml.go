package sbfs

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/tickreplay/tickreplay/internal/decimal"
)

// linef adds lines that come from an element. Whatever the simulation says must go through scalar.
func (c *converter) linef(from *element, indent int, format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		c.Text = fmt.Appendf(c.Text, "%*s%s\n", indent, "", line)
		c.origins = append(c.origins, from)
	}
}

// commentf adds a comment of one line, unless it is blank.
func (c *converter) commentf(from *element, indent int, format string, args ...any) {
	words := strings.FieldsFunc(fmt.Sprintf(format, args...), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	if len(words) > 0 {
		c.linef(from, indent, "# %s", strings.Join(words, " "))
	}
}

var (
	plainWord    = regexp.MustCompile(`^[A-Za-z_][\w./-]*$`)
	reservedWord = regexp.MustCompile(`^(?i:null|true|false|yes|no|on|off|y|n)$`)
	plainNumber  = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
)

// scalar returns text as a YAML string. All of Go's escapes are also YAML's.
func scalar(text string) string {
	if plainWord.MatchString(text) && !reservedWord.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func numeral(x float64) string { return string(decimal.AppendFloat(nil, x)) }

// sequence returns items as a flow sequence, with each on its own line.
func sequence(items []string) string {
	return strings.ReplaceAll("[\n"+strings.Join(items, ",\n"), "\n", "\n  ") + "]"
}
