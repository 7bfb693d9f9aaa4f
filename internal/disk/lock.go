package disk

import (
	"errors"
	"os"
	"path/filepath"
)

// ErrLocked reports a lock that another process holds.
var ErrLocked = errors.New("another process holds the lock")

// Lock takes the lock of a file without waiting, creating the file and its folder
// if need be. The system frees the lock when the process ends, however it ends.
func Lock(path string) (unlock func() error, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	if err := lock(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file.Close, nil
}
