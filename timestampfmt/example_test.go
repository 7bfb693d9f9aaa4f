package timestampfmt_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tickreplay/tickreplay/timestampfmt"
)

func Example() {
	p, err := timestampfmt.Compile("dd-MMM-yyyy HH:mm:ss.SSSZ", timestampfmt.Strict)
	if err != nil {
		log.Fatal(err)
	}
	t, err := p.Parse("25-Dec-2009 09:47:26.374-0500", time.UTC)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t)
	fmt.Println(p.Format(t))

	_, err = p.Parse("25-Dec-2009 09:61:26.374-0500", time.UTC)
	fmt.Println(err)
	// Output:
	// 2009-12-25 14:47:26.374 +0000 UTC
	// 25-Dec-2009 14:47:26.374+0000
	// "25-Dec-2009 09:61:26.374-0500" does not fit "dd-MMM-yyyy HH:mm:ss.SSSZ": minute 61 is out of range (at character 16)
}

func ExampleDialect() {
	for _, dialect := range []timestampfmt.Dialect{timestampfmt.Strict, timestampfmt.Java} {
		p, err := timestampfmt.Compile("HH:mm:ss.SSSSSS", dialect)
		if err != nil {
			log.Fatal(err)
		}
		t, err := p.Parse("09:30:00.250000", time.UTC)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(t.Format("15:04:05.000"))
	}
	// Output:
	// 09:30:00.250
	// 09:34:10.000
}

func ExampleParser() {
	newYork, err := time.LoadLocation("America/New_York")
	if err != nil {
		log.Fatal(err)
	}
	p, err := timestampfmt.Compile("yyyy-MM-dd HH:mm:ss.SSS", timestampfmt.Strict)
	if err != nil {
		log.Fatal(err)
	}
	parser := p.NewParser(newYork)
	for _, text := range []string{"2024-11-03 00:59:59.750", "2024-11-03 01:00:00.250"} {
		instant, err := parser.Parse([]byte(text))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%+v\n", instant)
	}
	// Output:
	// {Seconds:1730609999 Nanos:750000000 Repeat:0}
	// {Seconds:1730613600 Nanos:250000000 Repeat:3600}
}
