package disk

import "context"

type contextKey struct{}

// With returns a context that carries a file system. It lets a test hand one to
// a public package without that package's API naming it.
func With(ctx context.Context, fs FS) context.Context {
	return context.WithValue(ctx, contextKey{}, fs)
}

// From returns the file system that ctx carries, else the real one.
func From(ctx context.Context) FS {
	if fs, ok := ctx.Value(contextKey{}).(FS); ok {
		return fs
	}
	return OS{}
}
