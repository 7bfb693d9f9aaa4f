package builder_test

import (
	"fmt"
	"log"

	"github.com/tickreplay/tickreplay/builder"
)

func Example() {
	template, err := builder.Compile("{1} {3}:{4}:00")
	if err != nil {
		log.Fatal(err)
	}
	text, err := template.Build([]string{"12/25/2009", "IBM", "13", "26"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(text)
	// Output: 12/25/2009 13:26:00
}

func ExampleTemplate_Append() {
	template, err := builder.Compile("{day} <2>")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", template.Parts())
	fmt.Printf("%s\n", template.Append(nil, [][]byte{[]byte("20240102"), []byte("09:30")}))
	// Output:
	// [{Column:0 Name:day} {Column:2 Name:}]
	// 20240102 09:30
}
