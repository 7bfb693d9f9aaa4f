package sqlite

import (
	"errors"
	"regexp"

	"github.com/tickreplay/tickreplay/internal/setting"
)

// token matches a comment (group 1), a quoted name or text, or any other visible character.
var token = regexp.MustCompile(`(?s)(--[^\n]*|/\*.*?(?:\*/|$))|'[^']*'|"[^"]*"|` + "`[^`]*`" + `|\[[^\]]*\]|\S`)

// oneStatement returns a query up to its last word, so that it can stand in brackets.
func oneStatement(query string) (string, error) {
	end, ended := 0, false
	for _, at := range token.FindAllStringSubmatchIndex(query, -1) {
		switch {
		case at[2] >= 0:
		case query[at[0]] == ';':
			ended = true
		case ended:
			return "", &setting.Error{Offset: at[0], Err: errors.New("a second statement starts here: the query must be a single SELECT")}
		default:
			end = at[1]
		}
	}
	return query[:end], nil
}
