package window_test

// timers returns the next window to close by system time, and the clocks of the three kinds of timer.
func (w *twin) timers() (edge, windowDue, sessionDue, updateDue int64) {
	edge, windowDue, sessionDue, updateDue = never, never, never, never
	for _, k := range w.keys {
		if i := w.next(k, false); w.system && i >= 0 && w.windows[i].edge < edge {
			edge = w.windows[i].edge
			if windowDue = (edge + w.delay) * w.tick; w.right || w.mergeEnd && w.windows[i].endsRun {
				windowDue += w.tick
			}
		}
		if k.unreported != never && w.update > 0 {
			updateDue = min(updateDue, k.unreported+2*w.update*w.tick)
		}
	}
	if len(w.ends) > 0 {
		if sessionDue = (w.ends[0] + w.sessionWait) * w.tick; w.system {
			sessionDue = max(sessionDue, (w.ends[0]+w.delay+1)*w.tick)
		}
	}
	return edge, windowDue, sessionDue, updateDue
}

// advance fires the timers due by a clock, but for windows and sessions that end after the given times.
func (w *twin) advance(clock, lastEdge, lastEnd int64) {
	for {
		edge, windowDue, sessionDue, updateDue := w.timers()
		if edge > lastEdge {
			windowDue = never
		}
		if len(w.ends) > 0 && w.ends[0] > lastEnd {
			sessionDue = never
		}
		due := min(windowDue, sessionDue, updateDue)
		if due > clock || due == never {
			return
		}
		switch w.now = max(w.now, due); due {
		case windowDue:
			w.closeAll(false, func(*twinKey) int64 { return edge })
		case sessionDue:
			w.shut, w.ends = w.ends[0], w.ends[1:]
			w.closeAll(false, func(*twinKey) int64 { return w.shut })
		default:
			for _, k := range w.keys {
				if k.unreported == due-2*w.update*w.tick {
					w.early(k)
				}
			}
		}
	}
}

func (w *twin) end() {
	edge, _, _, _ := w.timers()
	if edge == never {
		edge = ever
	}
	lastEnd := int64(ever)
	for i, end := range w.ends {
		if i == 0 || w.ends[i-1] < w.lastHeld {
			lastEnd = end
		}
	}
	if w.advance(never, max(edge, w.lastHeld), lastEnd); w.flush {
		w.closeAll(true, func(*twinKey) int64 { return never })
	}
}
