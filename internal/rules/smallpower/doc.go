// Package smallpower computes the powers of a big.Int that fit in a word without big arithmetic.
//
// Compute a power that fits in 64 bits without big arithmetic.
//
// Before:
//
//	scale := new(big.Int).Exp(ten, big.NewInt(digits), nil)
//
// After, with a helper that leaves larger powers to Exp:
//
//	scale := setPower(new(big.Int), ten, digits)
package smallpower
