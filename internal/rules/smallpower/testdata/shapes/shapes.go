package shapes

import "math/big"

var ten = big.NewInt(10)

func Scale(digits int) string {
	return new(big.Int).Exp(ten, big.NewInt(int64(digits)), nil).String()
}

func Wei(amount int64) string {
	unit := big.NewInt(0).Exp(big.NewInt(10), big.NewInt(18), nil)
	return unit.Mul(unit, big.NewInt(amount)).String()
}
