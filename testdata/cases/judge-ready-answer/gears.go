// Package gears counts the gear ratios that a workshop can cut.
package gears

import "example.com/ready-answer/internal/number"

// Ratios returns how many distinct ratios below one there are between a gear of so many teeth and a smaller one.
func Ratios(teeth uint16) int { return number.Totient(teeth) }
