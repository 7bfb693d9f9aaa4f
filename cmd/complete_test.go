package cmd

import (
	"fmt"
	"testing"

	"github.com/spf13/cobra"
)

func TestCompletions(t *testing.T) {
	invokeAll(t, map[string]string{"s.yaml": "streams: [{name: trades}, {name: quotes}]\nengines: {name: bars}"}, nil)
	for _, c := range []struct {
		args      []string
		words     string
		directive cobra.ShellCompDirective
	}{
		{[]string{"convert"}, "sbfs\n", cobra.ShellCompDirectiveFilterFileExt},
		{[]string{"check", "s.yaml"}, "", cobra.ShellCompDirectiveNoFileComp},
		{[]string{"test", "s.yaml"}, "yaml\nyml\njson\n", cobra.ShellCompDirectiveFilterFileExt},
		{[]string{"run", "s.yaml", "-s"}, "trades\nquotes\n", cobra.ShellCompDirectiveNoFileComp},
		{[]string{"explain", "s.yaml", "--engine"}, "bars\n", cobra.ShellCompDirectiveNoFileComp},
		{[]string{"run", "--speed"}, "max\n1\n10\n100\n", cobra.ShellCompDirectiveNoFileComp},
		{[]string{"run", "--max-tuples"}, "", cobra.ShellCompDirectiveNoFileComp},
		{[]string{"run", "--report"}, "html\n", cobra.ShellCompDirectiveFilterFileExt},
		{[]string{"run", "--rejects"}, "", cobra.ShellCompDirectiveDefault},
		{[]string{"run", "--checkpoint"}, "", cobra.ShellCompDirectiveFilterDirs},
	} {
		_, got, _ := invoke(t, "", append(append([]string{"__complete"}, c.args...), "")...)
		if want := fmt.Sprintf("%s:%d\n", c.words, c.directive); got != want {
			t.Errorf("%v: got %q, want %q", c.args, got, want)
		}
	}
}
