package golden

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/tickreplay/tickreplay/feedsim/output"
	"github.com/tickreplay/tickreplay/internal/disk"
)

// A draft is the next version of an expected file. It is written beside the
// file and renamed over it, so that a run which fails or is killed leaves the
// old one whole.
type draft struct {
	*output.Output
	path, target string
}

// newDraft touches nothing until the draft is started.
func newDraft(target string, tables []output.Table, o output.Options) (d *draft, err error) {
	name := ".update-" + rand.Text()[:8] + "-" + filepath.Base(target) // whose ending gives the format
	if linked, err := filepath.EvalSymlinks(target); err == nil {
		target = linked
	}
	o.Dir, o.Buffer = filepath.Dir(target), 1000
	d = &draft{path: filepath.Join(o.Dir, name), target: target}
	d.Output, err = output.To(strings.ReplaceAll(name, "%", "%%"), tables, o)
	return d, err
}

// commit puts a closed draft in the file's place.
func (d *draft) commit() error {
	f, err := os.OpenFile(d.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if old, statErr := os.Stat(d.target); statErr == nil {
		err = f.Chmod(old.Mode())
	}
	if err := cmp.Or(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(d.path, d.target); err != nil {
		return err
	}
	return disk.OS{}.SyncDir(filepath.Dir(d.target))
}

// discard removes a draft that was not committed.
func (d *draft) discard() {
	_ = os.Remove(d.path) // a leftover is hidden, and harms nothing
}
