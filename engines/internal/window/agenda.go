package window

import (
	"cmp"
	"slices"

	"github.com/tickreplay/tickreplay/engines"
)

// An agenda finds the keys that have a window to close by some time, without
// looking at the others. It has a list of keys for each edge.
//
// A key that closes its own window is not moved. It stays under the old edge, and is
// filed again when that edge comes up. So a busy key costs one entry for each time
// that the agenda reaches it, and a quiet key nothing.
type agenda struct {
	edges []int64 // a heap
	lists map[int64]*[]int32
	spare []*[]int32

	lastEdge int64
	lastList *[]int32 // most keys in a row go under the same edge
}

// first returns the earliest edge, or never.
func (a *agenda) first() int64 {
	if len(a.edges) == 0 {
		return never
	}
	return a.edges[0]
}

func (a *agenda) add(edge int64, id int32) {
	if a.lastList == nil || a.lastEdge != edge {
		if a.lastEdge, a.lastList = edge, a.lists[edge]; a.lastList == nil {
			a.lastList = a.open(edge)
		}
	}
	*a.lastList = append(*a.lastList, id)
}

func (a *agenda) open(edge int64) (list *[]int32) {
	if n := len(a.spare); n > 0 {
		list, a.spare = a.spare[n-1], a.spare[:n-1]
	} else {
		list = new([]int32)
	}
	if a.lists == nil {
		a.lists = map[int64]*[]int32{}
	}
	a.lists[edge], a.edges = list, append(a.edges, edge)
	for i := len(a.edges) - 1; i > 0 && a.edges[(i-1)/2] > edge; i = (i - 1) / 2 {
		a.edges[i], a.edges[(i-1)/2] = a.edges[(i-1)/2], edge
	}
	return list
}

// pop removes the earliest edge. The caller hands its list back with recycle.
func (a *agenda) pop() *[]int32 {
	list, n := a.lists[a.edges[0]], len(a.edges)-1
	delete(a.lists, a.edges[0])
	a.edges[0] = a.edges[n]
	a.edges, a.lastList = a.edges[:n], nil
	for i, child := 0, 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && a.edges[child+1] < a.edges[child] {
			child++
		}
		if a.edges[i] < a.edges[child] {
			break
		}
		a.edges[i], a.edges[child] = a.edges[child], a.edges[i]
	}
	return list
}

func (a *agenda) recycle(list *[]int32) {
	*list = (*list)[:0]
	a.spare = append(a.spare, list)
}

// tracks reports whether the agenda is kept up to date all the time, not just during a sweep.
func (e *Engine) tracks() bool { return e.force != off || e.system }

// file makes sure that the agenda reaches a key by its next window, if it tracks keys.
func (e *Engine) file(id int32) {
	if e.tracks() {
		e.enter(id)
	}
}

func (e *Engine) enter(id int32) {
	if k := &e.keys[id]; k.next < k.filed {
		k.filed = k.next
		e.agenda.add(k.next, id)
	}
}

// refile empties the agenda, and if asked enters every key afresh.
func (e *Engine) refile(enter bool) {
	for e.agenda.first() != never {
		e.agenda.recycle(e.agenda.pop())
	}
	for id := range e.keys {
		if e.keys[id].filed = never; enter {
			e.enter(int32(id))
		}
	}
}

// sweep is drain for the rare occasions that concern all keys.
func (e *Engine) sweep(reach int64, why engines.Trigger) {
	e.refile(true)
	e.drain(min(reach, never-1), why, none)
	e.refile(e.tracks())
}

// drain closes all keys' windows up to a time: by edge, then by which key was first
// seen. A flush and a new day stop at each key's last window with rows. It reports
// whether it has closed any of a key other than own.
func (e *Engine) drain(reach int64, why engines.Trigger, own int32) (others bool) {
	onlyRows := why == engines.ByFlush || why == engines.ByNewDay
	for edge := e.agenda.first(); edge <= reach && e.failed == nil; edge = e.agenda.first() {
		list := e.agenda.pop()
		ready := (*list)[:0]
		for _, id := range *list {
			k := &e.keys[id]
			if k.filed != edge {
				continue // it has been entered under an earlier edge since
			}
			if k.filed = never; k.next != edge {
				e.enter(id)
			} else if k.holdsRows() || !onlyRows {
				ready = append(ready, id)
			}
		}
		e.sortBySeen(ready)
		for _, id := range ready {
			if e.fills && !onlyRows {
				e.fail(e.checkGap(&e.keys[id], reach), why)
			}
			if id == own {
				e.closeWindow(id, engines.ByOwnRow)
			} else {
				e.closeWindow(id, why)
				others = true
			}
			e.enter(id)
		}
		e.agenda.recycle(list)
	}
	return others
}

// sortBySeen puts keys in the order in which they were first seen.
func (e *Engine) sortBySeen(ids []int32) {
	if e.purgeNanos == 0 && !e.purgeDaily {
		slices.Sort(ids) // no id has been used twice
	} else {
		slices.SortFunc(ids, func(a, b int32) int { return cmp.Compare(e.table.Rank(int(a)), e.table.Rank(int(b))) })
	}
}
