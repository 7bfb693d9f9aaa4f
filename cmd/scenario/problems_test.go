package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// TestProblems loads each scenario of testdata/problems.txt, and holds the messages
// against those that follow it, after a line "----". -update rewrites those.
func TestProblems(t *testing.T) {
	path, err := filepath.Abs("testdata/problems.txt")
	if err != nil {
		t.Fatal(err)
	}
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	for i, f := range archive.Files {
		if filepath.Ext(f.Name) != ".yaml" {
			if err := os.WriteFile(f.Name, f.Data, 0o666); err != nil {
				t.Fatal(err)
			}
			continue
		}
		text, want, _ := strings.Cut(string(f.Data), "----\n")
		got := problemsOf(t, text)
		if archive.Files[i].Data = []byte(text + "----\n" + got); got != want && !*update {
			t.Errorf("%s gives\n%swant\n%s", f.Name, got, want)
		}
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(archive), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func problemsOf(t *testing.T, text string) (lines string) {
	s, err := Parse("s.yaml", []byte(text))
	if s != nil {
		_, err = s.Build(t.Context(), Options{DryRun: true})
	}
	if err != nil {
		return err.Error() + "\n"
	}
	for _, p := range s.LooseEnds() {
		lines += "warning: " + p.Error() + "\n"
	}
	return lines
}
