package feedsim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickreplay/tickreplay/feedsim"
)

// A marker notes what a relay is told.
type marker struct{ *recorder }

func (m marker) Mark(clock int64) error { m.note("mark", clock); return nil }

func (m marker) End(clock int64, stopped bool) error {
	m.note(fmt.Sprint("end:", stopped), clock)
	return nil
}

func TestRelaysAreToldTheClockDuringWaits(t *testing.T) {
	for want, c := range map[string]feedsim.Config{
		"a:1000@0 mark@0 mark@200 mark@400 a:1500@500 a:1520@520 end:false@520": {Speed: 2},
		"a:1000@0 a:1500@500 a:1520@520 end:true@900":                           {Speed: feedsim.Max, End: moment(t, "+900ms")},
		"a:1000@0 mark@0 mark@100 a:1500@500 a:1520@520 end:false@520":          {MaxGap: 150 * time.Millisecond},
	} {
		var r recorder
		c.Streams, c.Parts = []feedsim.Stream{{Source: at(1000, 1500, 1520)}}, []feedsim.Part{marker{&r}}
		if r.run(t, c); r.String() != want {
			t.Errorf("got  %s\nwant %s", r.String(), want)
		}
	}
}
