// Package tree builds the brackets of a tournament.
package tree

// A Match is played by the winners of two others.
type Match struct{ Left, Right *Match }

// Bracket returns the final of so many rounds, up to 10.
func Bracket(rounds uint8) *Match {
	if rounds == 0 || rounds > 10 {
		return nil
	}
	return &Match{Bracket(rounds - 1), Bracket(rounds - 1)}
}
