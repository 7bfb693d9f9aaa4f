package decimal

import (
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"
)

var number = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

var hugeExponent = regexp.MustCompile(`[eE][+-]?\d{4}`)

// The twin is exact rational arithmetic.
func FuzzParse(f *testing.F) {
	for _, text := range []string{"0", "505.00", "1815200", "-0.5", ".", "", "1.11646e+009", "9223372036854775807", "9223372036854775808",
		"-9223372036854775808", "1709544600.000000001", "1.", ".5", "1e", "0x10", "1_0", "1,5", "12345678901234567890.5", "1e400", "9007199254740993"} {
		f.Add(text, uint8(0))
		f.Add(text, uint8(4))
		f.Add(text, uint8(9))
	}
	f.Fuzz(func(t *testing.T, text string, scale uint8) {
		scale %= 19
		n, intErr := Int([]byte(text), int(scale))
		x, floatErr := Float([]byte(text), int(scale))
		if !number.MatchString(text) {
			if !errors.Is(intErr, ErrSyntax) || floatErr == nil && !math.IsNaN(x) {
				t.Fatalf("%q was read as %d and %v", text, n, x)
			}
			return
		}
		if hugeExponent.MatchString(text) {
			return
		}
		exact, _ := new(big.Rat).SetString(text)
		power := new(big.Rat).SetUint64(pow10[scale])
		if want, _ := new(big.Rat).Quo(exact, power).Float64(); math.IsInf(want, 0) != (floatErr != nil) || floatErr == nil && x != want {
			t.Errorf("Float(%q, %d) = %v, %v, want %v", text, scale, x, floatErr, want)
		}
		exact.Mul(exact, power)
		want, wantErr := new(big.Int).Quo(exact.Num(), exact.Denom()), error(nil)
		if !want.IsInt64() {
			want, wantErr = new(big.Int), ErrRange
		} else if !exact.IsInt() {
			wantErr = ErrFraction
		}
		if n != want.Int64() || !errors.Is(intErr, wantErr) {
			t.Errorf("Int(%q, %d) = %d, %v, want %v, %v", text, scale, n, intErr, want, wantErr)
		}
	})
}

// encoding/json prints doubles by the same rule, through strconv.
func checkPrint(t *testing.T, x float64, n int64) {
	if want, err := json.Marshal(x); err == nil && x != 0 && string(AppendFloat(nil, x)) != string(want) {
		t.Fatalf("AppendFloat = %s, want %s", AppendFloat(nil, x), want)
	}
	if got := string(AppendInt(nil, n)); got != strconv.FormatInt(n, 10) {
		t.Fatalf("AppendInt(%d) = %s", n, got)
	}
	if back, err := Int(AppendSeconds(nil, n), 9); back != n || err != nil {
		t.Fatalf("AppendSeconds(%d) = %s", n, AppendSeconds(nil, n))
	}
}

func FuzzPrint(f *testing.F) {
	for _, x := range []float64{1e-7, 1e-6, 1e21, 1e20, 0.1 + 0.2, 999999999.999999, -181.52} {
		f.Add(x, int64(math.MinInt64))
	}
	f.Fuzz(checkPrint)
}

func TestPrintPrices(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		n := r.Int64N(int64(pow10[1+r.IntN(17)])) * int64(1-2*r.IntN(2))
		checkPrint(t, float64(n)/pow10Float[r.IntN(12)], n)
	}
}
