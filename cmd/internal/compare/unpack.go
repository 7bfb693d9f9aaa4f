package compare

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// An unpacked is the text of a file that an output may have compressed.
type unpacked struct {
	io.Reader
	file *os.File
}

func openUnpacked(path string) (io.ReadCloser, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	u := &unpacked{f, f}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz":
		u.Reader, err = gzip.NewReader(f)
	case ".zst":
		u.Reader, err = zstd.NewReader(f, zstd.WithDecoderConcurrency(1)) // which starts no goroutine to stop
	}
	if err != nil {
		_ = f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return u, nil
}

func (u *unpacked) Close() error { return u.file.Close() }
