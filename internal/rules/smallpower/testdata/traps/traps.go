package traps

import "math/big"

// Each base meets each exponent on both sides of an overflow.
func Edges(base int64, wide bool) (powers []string) {
	x := big.NewInt(base)
	if wide {
		x.Add(x, new(big.Int).Lsh(big.NewInt(1), 64))
	}
	for n := int64(-2); n < 67; n++ {
		powers = append(powers, new(big.Int).Exp(x, big.NewInt(n), nil).String())
	}
	return powers
}

func Endless(base uint8) string {
	return new(big.Int).Exp(big.NewInt(int64(base%2)), big.NewInt(1<<62), nil).String()
}

func Nil(n int) string {
	var x *big.Int
	return new(big.Int).Exp(x, big.NewInt(int64(n)), nil).String()
}

func Modulus(n int) string {
	return new(big.Int).Exp(big.NewInt(3), big.NewInt(int64(n)), big.NewInt(7)).String()
}

func ShallowCopy(n uint8) (string, string) {
	x := big.NewInt(3)
	z := *x
	z.Exp(x, big.NewInt(int64(n%4)), nil)
	return x.String(), new(*x).Exp(x, big.NewInt(2), nil).String() + x.String()
}

type amount struct{ big.Int }

func Embedded(n int) string {
	return new(amount).Exp(big.NewInt(3), big.NewInt(int64(n)), nil).String()
}

func Order(n int64) string {
	base := func() *big.Int {
		n = 2
		return big.NewInt(5)
	}
	return new(big.Int).Exp(base(), big.NewInt(n), nil).String()
}
