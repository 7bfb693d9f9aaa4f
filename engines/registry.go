package engines

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/tickreplay/tickreplay/internal/suggest"
)

// The registry holds the engines that a builder's Submit or Register has named.
var registry = struct {
	sync.Mutex
	byName map[string]Engine
}{byName: map[string]Engine{}}

var validName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// CheckName reports whether an engine may have this name.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("the engine name %.60q must start with a letter and hold only letters, digits and underscores", name)
	}
	return nil
}

// Register makes an engine known to Get, until Drop. Its name must be free.
func Register(e Engine) error {
	registry.Lock()
	defer registry.Unlock()
	if _, taken := registry.byName[e.Name()]; taken {
		return fmt.Errorf("an engine named %q exists already: drop it, or choose another name", e.Name())
	}
	registry.byName[e.Name()] = e
	return nil
}

// Get returns the registered engine of that name. E is Engine, or the kind
// that is expected, such as *timeseries.Engine.
func Get[E Engine](name string) (E, error) {
	registry.Lock()
	defer registry.Unlock()
	found, known := registry.byName[name]
	e, ok := found.(E)
	switch {
	case !known:
		return e, unknownEngine(name)
	case !ok:
		return e, fmt.Errorf("the engine %q is a %T, not a %T", name, found, e)
	}
	return e, nil
}

// Drop frees an engine's name. What the engine has written stays where it is.
func Drop(name string) error {
	registry.Lock()
	defer registry.Unlock()
	if _, known := registry.byName[name]; !known {
		return unknownEngine(name)
	}
	delete(registry.byName, name)
	return nil
}

// Names returns the names of the registered engines, sorted.
func Names() []string {
	registry.Lock()
	defer registry.Unlock()
	return slices.Sorted(maps.Keys(registry.byName))
}

func unknownEngine(name string) error {
	return fmt.Errorf("unknown engine %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(registry.byName))))
}
