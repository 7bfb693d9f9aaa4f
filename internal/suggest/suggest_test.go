package suggest

import "testing"

func TestHint(t *testing.T) {
	columns := []string{"time", "price", "size"}
	for name, want := range map[string]string{
		"prcie":  ` (did you mean "price"?)`,
		"SIZES":  ` (did you mean "size"?)`,
		"volume": ` (choose from "time", "price", "size")`,
	} {
		if got := Hint(name, columns); got != want {
			t.Errorf("Hint(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestAmongManyOnlyLetterCaseIsASlip(t *testing.T) {
	many := append(make([]string, mostCompared), "price")
	if cased, swapped := Closest("Price", many), Closest("prcie", many); cased != "price" || swapped != "" {
		t.Errorf("got %q and %q, want price and nothing", cased, swapped)
	}
}
