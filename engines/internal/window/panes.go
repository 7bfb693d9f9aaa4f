package window

import (
	"slices"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/engines/internal/aggregate"
)

// A pane is one step of a key that has rows. Steps with none take no room and no time.
type pane struct {
	edge int64
	last int64 // the edge of the last window that holds it
	slot aggregate.Slot
}

// A key is the state of one key's windows.
type key struct {
	// Panes before head have left all windows. Those from there up to sealed take no
	// more rows, since their own window has closed.
	panes        []pane
	head, sealed int32
	back         aggregate.Slot // see stack

	closed int64 // no window that ends by this time takes rows
	next   int64 // the edge of the next window to write, or never
	filed  int64 // the edge under which the agenda has the key, or never

	// For updateTime.
	reported      int64 // the window whose early result still holds, or ever
	sliceEnd      int64 // of the latest row
	due           int64 // the clock of its timer, or never if all rows are reported
	before, after int32 // in the queue
}

func (k *key) holdsRows() bool { return int(k.head) < len(k.panes) }

// A stack lets a window slide at a cost that does not depend on its size, with no
// subtraction, which would not serve max and would let rounding errors build up.
//
//	first         mid          sealed
//	  | ABCD | BCD | CD | D | E | F | G |        back: EFG
//
// Each pane from first up to mid has been merged with those after it, up to mid. The
// key's back slot holds the rest. So a window is its oldest pane merged with back.
// When first reaches mid, all sealed panes are merged that way again. Each size has
// its own states in every slot, so the sizes do not disturb each other.
type stack struct{ first, mid int32 }

func (e *Engine) stacksOf(id int32) []stack {
	if e.longest == 1 {
		return nil
	}
	return e.stacks[int(id)*len(e.steps):][:len(e.steps)]
}

// addKey adds the key of the row in hand.
func (e *Engine) addKey() int32 {
	id, _ := e.table.Add(e.in.batch, e.keyColumns, e.in.row)
	e.cover()
	e.keys[id].closed = max(e.shut, e.floor)
	return int32(id)
}

// cover makes room for all of the table's ids.
func (e *Engine) cover() {
	for len(e.keys) < e.table.Span() {
		e.keys, e.lanes = append(e.keys, key{filed: never}), append(e.lanes, lane{})
		if e.longest > 1 {
			e.stacks = append(e.stacks, make([]stack, len(e.steps))...)
		}
		e.clearKey(int32(len(e.keys) - 1))
	}
}

func (e *Engine) clearKey(id int32) {
	k := &e.keys[id]
	*k = key{panes: k.panes[:0], closed: ever, next: never, filed: k.filed, reported: ever, due: never}
	e.lanes[id+firstLane] = lane{last: ever, until: ever}
}

// removeKeys forgets the chosen keys, with whatever rows they hold.
func (e *Engine) removeKeys(chosen func(*key) bool) {
	e.send() // the waiting results still need their keys
	for i := range e.keys {
		if id := int32(i); e.table.Has(i) && chosen(&e.keys[i]) {
			e.disarm(id)
			e.release(id, never)
			e.clearKey(id)
			e.metrics.Forget(id)
			e.table.Remove(i)
			e.in.stale = true
		}
	}
}

// paneAt returns the slot of a pane that is not sealed, which it adds if need be.
func (e *Engine) paneAt(id int32, edge int64) aggregate.Slot {
	k := &e.keys[id]
	at := len(k.panes)
	if at > int(k.sealed) && k.panes[at-1].edge >= edge {
		lo := int(k.sealed)
		for at--; lo < at; { // only acceptedDelay leaves more than one to search
			if mid := (lo + at) / 2; k.panes[mid].edge < edge {
				lo = mid + 1
			} else {
				at = mid
			}
		}
		if k.panes[at].edge == edge {
			return k.panes[at].slot
		}
	}
	if e.longest > 1 && !k.holdsRows() {
		k.back = e.bank.NewSlot(id)
	}
	p := pane{edge, e.grid.LastHolder(edge, e.longest), e.bank.NewSlot(id)}
	if k.panes = append(k.panes, p); at < len(k.panes)-1 {
		copy(k.panes[at+1:], k.panes[at:])
		k.panes[at] = p
	}
	k.next = min(k.next, edge)
	e.file(id)
	return p.slot
}

// release frees the panes that no window after an edge holds.
func (e *Engine) release(id int32, edge int64) {
	k := &e.keys[id]
	if !k.holdsRows() {
		return
	}
	for ; k.holdsRows() && k.panes[k.head].last <= edge; k.head++ {
		e.bank.Free(k.panes[k.head].slot)
	}
	if !k.holdsRows() && e.longest > 1 {
		e.bank.Free(k.back)
	}
	if 2*int(k.head) >= len(k.panes) {
		e.compact(id)
	}
}

// compact drops the panes before head.
func (e *Engine) compact(id int32) {
	k, stacks := &e.keys[id], e.stacksOf(id)
	for i, s := range stacks {
		stacks[i] = stack{max(s.first-k.head, 0), max(s.mid-k.head, 0)}
	}
	k.panes, k.sealed, k.head = slices.Delete(k.panes, 0, int(k.head)), max(k.sealed-k.head, 0), 0
}

// closeWindow closes a key's next window.
func (e *Engine) closeWindow(id int32, why engines.Trigger) {
	k := &e.keys[id]
	edge := k.next
	filled, unchanged := !k.holdsRows() || k.panes[k.head].edge > edge, k.reported == edge
	if !filled {
		e.read(id, edge, true, !unchanged)
		e.release(id, edge)
	}
	e.disarm(id)
	e.lanes[id+firstLane].until = ever
	k.closed, k.reported, k.next = max(k.closed, edge), ever, never
	if k.holdsRows() {
		if k.next = k.panes[k.head].edge; k.next <= edge {
			k.next = e.grid.Next(edge)
		}
	}
	if e.fills {
		k.next = min(k.next, e.grid.FillAfter(edge))
	}
	if e.observer != nil {
		e.tellWindow(id, edge, engines.WindowEvent{Trigger: why, Filled: filled, Unchanged: unchanged})
	}
	if !unchanged {
		e.emit(id, edge, filled, why)
	}
}

// writeEarly writes a key's oldest open window as it stands.
func (e *Engine) writeEarly(id int32, why engines.Trigger) {
	k := &e.keys[id]
	e.disarm(id)
	e.lanes[id+firstLane].until, k.reported = ever, k.next
	e.read(id, k.next, false, true)
	if e.observer != nil {
		e.tellWindow(id, k.next, engines.WindowEvent{Trigger: why, Early: true})
	}
	e.emit(id, k.next, false, why)
	e.bank.Run() // before the pane takes another row
}

// read slides each size on to a window, and has the bank read it if it is wanted.
// An early result does the same merges as the final one, so the two agree to the last bit.
func (e *Engine) read(id int32, edge int64, seal, wanted bool) {
	k, newest := &e.keys[id], aggregate.Empty
	end := k.sealed
	if int(end) < len(k.panes) && k.panes[end].edge == edge {
		newest = k.panes[end].slot
		end++
	}
	merged := aggregate.Empty
	if e.longest > 1 {
		merged = e.bank.NewSlot(id)
		e.bank.Free(merged)
	}
	for i, steps := range e.steps {
		size, slot, first := &e.bank.Sizes[i], newest, k.sealed
		if steps > 1 {
			s := &e.stacksOf(id)[i]
			s.slide(k, size, e.grid.Left(edge, steps))
			s.join(k, size, newest, merged, seal)
			slot, first = merged, s.first
		}
		if !wanted {
			continue
		}
		if size.KeepsRows {
			for _, p := range k.panes[first:end] {
				size.Pane(p.slot)
			}
		}
		if size.Read(slot); first == end {
			e.markEmpty(i)
		}
	}
	if seal {
		k.sealed = end
	}
}

// slide drops the panes that end by left.
func (s *stack) slide(k *key, size *aggregate.Size, left int64) {
	for s.first < k.sealed && k.panes[s.first].edge <= left {
		s.first++
	}
	if s.first >= s.mid {
		for i := k.sealed - 2; i >= s.first; i-- {
			size.Merge(k.panes[i].slot, k.panes[i].slot, k.panes[i+1].slot)
		}
		s.mid = k.sealed
	}
}

// join merges the sealed panes and the newest into a slot. With seal, the newest also joins back.
func (s *stack) join(k *key, size *aggregate.Size, newest, to aggregate.Slot, seal bool) {
	front, back := aggregate.Empty, aggregate.Empty
	if s.first < s.mid {
		front = k.panes[s.first].slot
	}
	if s.mid < k.sealed {
		back = k.back
	}
	if newest != aggregate.Empty {
		rest := to
		if seal {
			rest = k.back
		}
		size.Merge(rest, back, newest)
		back = rest
	}
	size.Merge(to, front, back)
}

// openWindows counts a key's windows that hold rows which no result has reported.
func (e *Engine) openWindows(k *key) (n int64) {
	counted := k.closed
	for _, p := range k.panes[k.head:] {
		n += e.grid.Steps(max(counted, p.edge-1), p.last)
		counted = max(counted, p.last)
	}
	if k.reported != ever {
		n--
	}
	return n
}
