package cmd

import (
	"os"
	"testing"
)

func TestGeneratedStreams(t *testing.T) {
	stream := func(generate, fields string) string {
		return "streams:\n- name: s\n  generate: " + generate + "\n  fields:\n" + fields
	}
	invokeAll(t, map[string]string{
		"rules.yaml": stream("{count: 3}", `  - {name: twice, expr: i * 2}
  - {name: i, type: int, generate: {increment: {start: 1, max: 2, cycle: true}}}
  - {name: t, type: time, generate: {increment: {start: "09:30:00", step: 250ms}}}
  - {name: c, type: symbol, generate: {cases: [{when: {i: 2}, constant: null}, {choice: {values: [NO, X], weights: [1, 0]}}]}}
  - {name: w, type: double, generate: {walk: {start: 1.5, step: 0}}}
  - {name: b, type: double, generate: {normal: {mean: 4, deviation: 0}}}
  - {name: l, type: list(string), generate: {list: {length: 2, of: {string: {length: 3, alphabet: z}}}}}
  - {name: q, fields: [{name: u, type: int, generate: {uniform: {min: 7, max: 7}}}, {name: k, type: long, generate: increment}]}
`),
		"endless.yaml": stream("true", "  - {name: i, type: long, generate: increment}\n"),
		"two.yaml":     stream("1", "  - {name: i, type: long, generate: {walk: {}, constant: 1}}\n"),
		"nested.yaml":  stream("1", "  - {name: q, fields: [{name: u, type: int, generate: {uniform: {min: x}}}]}\n"),
		"column.yaml":  stream("1", "  - {name: i, type: long, column: 2}\n"),
		"zero.yaml":    stream("0", "  - {name: i, type: long}\n"),
	}, []invocation{
		{args: "run rules.yaml", stdout: `twice,i,t,c,w,b,l,q
2,1,09:30:00.000,NO,1.5,4,"[zzz,zzz]","7,0"
4,2,09:30:00.250,,1.5,4,"[zzz,zzz]","7,1"
2,1,09:30:00.500,NO,1.5,4,"[zzz,zzz]","7,2"
`},
		{args: "run endless.yaml --max-tuples 2", stdout: "i\n0\n1\n"},
		{args: "run endless.yaml --max-time 1", code: exitUsage, stderr: "no end and no pace"},
		{args: "run two.yaml", code: exitUsage, stderr: "two.yaml:5:37: a value is made by one rule, but here are constant and walk"},
		{args: "run nested.yaml", code: exitUsage, stderr: "nested.yaml:5:71: "},
		{args: "run column.yaml", code: exitUsage, stderr: "column is for a file or sql stream"},
		{args: "run zero.yaml", code: exitUsage, stderr: "zero.yaml:3:13: count is 0"},
	})

	if err := os.WriteFile("seed.yaml", []byte("seed: 5\n"+stream("20", "  - {name: x, type: double}\n")), 0o666); err != nil {
		t.Fatal(err)
	}
	_, own, _ := invoke(t, "", "run", "seed.yaml")
	_, same, _ := invoke(t, "", "run", "seed.yaml", "--seed", "5")
	_, other, _ := invoke(t, "", "run", "seed.yaml", "--seed", "0")
	if own != same || own == other {
		t.Errorf("the seeds 5, 5 and 0 gave\n%s\n%s\n%s", own, same, other)
	}
}
