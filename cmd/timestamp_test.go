package cmd

import (
	"strings"
	"testing"

	"github.com/tickreplay/tickreplay/internal/limits"
)

func TestTimestampCommand(t *testing.T) {
	const clock = "timestamp --format HH:mm:ss "
	invokeAll(t, nil, []invocation{
		{args: "timestamp --format yyyy-MM-dd_h:mm_a --zone America/Chicago 2009-12-25_1:26_PM 2024-11-03_1:30_AM",
			stdout: "2009-12-25T13:26:00.000-06:00\n2024-11-03T01:30:00.000-06:00\n"},
		{args: "timestamp --format ss.S 01.000000002", stdout: "1970-01-01T00:00:01.000000002\n"},
		{args: "timestamp --format ss.S --java --epoch 01.5", stdout: "1005000000\n"},
		{args: "timestamp --format yyyy-MM-dd_HH:mm:ss.S --epoch 9999-12-31_23:59:59.999999999 1969-12-31_23:59:59.5", stdout: "253402300799999999999\n-500000000\n"},
		{args: clock + "--epoch", stdin: "\ufeff00:00:01\r\n09:61:00\r\n00:00:02", code: exitData,
			stdout: "1000000000\nerror: \"09:61:00\" does not fit \"HH:mm:ss\": minute 61 is out of range (at character 4)\n2000000000\n"},
		{args: clock + "--epoch", stdin: strings.Repeat("1", 2*limits.RecordBytes+1) + "\n00:00:01\n", code: exitData, stdout: "error: the line is longer than 4 MiB\n1000000000\n"},
		{args: "timestamp --format mm/dd/yy 12/25/09", stdout: "2009-12-25T00:00:00.000\n", stderr: "warning: "},
		{args: "timestamp --format YYYY-MM-dd 2024-01-02", code: exitUsage, stderr: "yyyy"},
		{args: clock + "--zone Nowhere 09:30:00", code: exitUsage, stderr: "Nowhere"},
		{args: "timestamp 09:30", code: exitUsage, stderr: "--format"},
	})
	if _, stdout, _ := invoke(t, "", "timestamp", "--format", "HH'\n'", "two\nlines", ""); strings.Count(stdout, "\n") != 2 {
		t.Errorf("two texts gave\n%s", stdout)
	}
}
