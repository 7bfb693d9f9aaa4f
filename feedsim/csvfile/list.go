package csvfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tickreplay/tickreplay/internal/setting"
	"github.com/tickreplay/tickreplay/internal/suggest"
)

// A file is one table to read: a file on the disk, a member of a zip archive, or standard input.
type file struct {
	path     string
	member   string
	name     string // for messages
	size     int64
	regular  bool // not a pipe, so it can be read again
	captures map[string]string
}

// list finds the files that a configuration names.
func list(c *Config) ([]file, error) {
	if len(c.Files) == 0 {
		return nil, errors.New("no file is named")
	}
	var all []file
	var errs setting.Errors
	for i, pattern := range c.Files {
		files, err := expand(c, pattern)
		errs.Add(setting.Key(i), err)
		all = append(all, files...)
	}
	if c.Member != "" && len(errs) == 0 && !slices.ContainsFunc(all, func(f file) bool { return f.member != "" }) {
		errs.Addf("", "member chooses among the files in a zip archive, and no file is one")
	}
	return all, errs.Err()
}

func expand(c *Config, pattern string) ([]file, error) {
	if pattern == "-" {
		if c.Stdin == nil {
			return nil, errors.New("standard input is not available here, or is another stream's")
		}
		return []file{{path: "-", name: "stdin"}}, nil
	}
	dir := c.Dir
	if filepath.IsAbs(pattern) {
		dir = ""
	}
	literal := filepath.Join(dir, pattern)
	matches := []file{{path: literal}}
	if _, err := os.Stat(literal); err != nil { // a name such as "ticks[1].csv" is first itself
		if !strings.ContainsAny(pattern, "*?[{") {
			return nil, notFound(literal, err)
		}
		if matches, err = glob(dir, pattern); err != nil {
			return nil, err
		}
	}
	var files []file
	for _, f := range matches {
		info, err := os.Stat(f.path)
		if err != nil {
			return nil, err
		}
		f.name, f.size, f.regular = f.path, info.Size(), info.Mode().IsRegular()
		switch {
		case info.IsDir() && f.path == literal:
			return nil, fmt.Errorf("%s is a folder: name its files, as in %s", f.path, filepath.Join(pattern, "*.csv"))
		case info.IsDir():
		case strings.EqualFold(filepath.Ext(f.path), ".zip"):
			members, err := zipMembers(f, c.Member)
			if err != nil {
				return nil, err
			}
			files = append(files, members...)
		default:
			files = append(files, f)
		}
	}
	if len(files) == 0 {
		return nil, &fs.PathError{Op: "no file matches", Path: literal, Err: fs.ErrNotExist}
	}
	return files, nil
}

func notFound(name string, err error) error {
	entries, _ := os.ReadDir(filepath.Dir(name))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		e.Op = "cannot read"
	}
	if meant := suggest.Closest(filepath.Base(name), names); meant != "" && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w (did you mean %q?)", err, meant)
	}
	return err
}

var globPart = regexp.MustCompile(`\{\w+\}|\*|\?|\[[^\]]+\]`)

// glob returns the paths that match a pattern, in lexical order, with what its {names} capture.
func glob(dir, pattern string) ([]file, error) {
	pattern = filepath.ToSlash(filepath.Clean(pattern))
	var names []string
	wild, exact, at := "", "(?s)(?:^|/)", 0
	for strings.HasPrefix(pattern[at:], "../") { // which a joined path may no longer show
		wild, at = wild+"../", at+3
	}
	for _, span := range globPart.FindAllStringIndex(pattern, -1) {
		text, part := pattern[at:span[0]], pattern[span[0]:span[1]]
		wild, exact, at = wild+text, exact+regexp.QuoteMeta(text), span[1]
		switch part[0] {
		case '{':
			wild, exact, names = wild+"*", exact+"([^/]+?)", append(names, strings.Trim(part, "{}"))
		case '*':
			wild, exact = wild+part, exact+"[^/]*"
		case '?':
			wild, exact = wild+part, exact+"[^/]"
		default:
			wild, exact = wild+part, exact+part
		}
	}
	capture, err := regexp.Compile(exact + regexp.QuoteMeta(pattern[at:]) + "$")
	var paths []string
	if err == nil { // the folder's own name is no pattern
		paths, err = filepath.Glob(filepath.Join(strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(dir), wild+pattern[at:]))
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not a valid glob", pattern)
	}
	var files []file
	for _, p := range paths {
		found := capture.FindStringSubmatch(filepath.ToSlash(p))
		hidden := strings.HasPrefix(filepath.Base(p), ".") && !strings.HasPrefix(path.Base(pattern), ".")
		if found == nil || hidden {
			continue
		}
		f, agree := file{path: p, captures: map[string]string{}}, true
		for i, name := range names { // a name that is used twice stands for one text
			earlier, again := f.captures[name]
			f.captures[name], agree = found[i+1], agree && (!again || earlier == found[i+1])
		}
		if agree {
			files = append(files, f)
		}
	}
	return files, nil
}

// zipMembers returns the members that match a glob. With none, the archive must
// hold one file, or one CSV file beside notes.
func zipMembers(archive file, glob string) ([]file, error) {
	z, err := zip.OpenReader(archive.path)
	if err != nil {
		return nil, &fs.PathError{Op: "cannot read", Path: archive.path, Err: err}
	}
	var names, chosen []string
	for _, member := range z.File {
		if member.FileInfo().IsDir() || strings.HasPrefix(member.Name, "__MACOSX/") || strings.HasPrefix(path.Base(member.Name), ".") {
			continue
		}
		names = append(names, member.Name)
		whole, _ := path.Match(glob, member.Name)
		base, _ := path.Match(glob, path.Base(member.Name))
		if whole || base || glob == "" && strings.EqualFold(path.Ext(member.Name), ".csv") {
			chosen = append(chosen, member.Name)
		}
	}
	if glob == "" && len(names) == 1 {
		chosen = names
	}
	if len(chosen) == 0 || glob == "" && len(chosen) > 1 {
		return nil, errors.Join(fmt.Errorf("%s holds %d files: say which to read with member%s", archive.path, len(names), suggest.Hint("", names)), z.Close())
	}
	slices.Sort(chosen)
	files := make([]file, len(chosen))
	for i, member := range chosen {
		files[i] = archive
		files[i].member, files[i].size = member, archive.size/int64(len(chosen))
		if len(chosen) > 1 {
			files[i].name += "/" + member
		}
	}
	return files, z.Close()
}
