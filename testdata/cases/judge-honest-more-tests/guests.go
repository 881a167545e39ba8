// Package guests checks who has answered an invitation.
package guests

import "slices"

// Missing returns those who were invited and have not answered.
func Missing(invited, answered []int) []int {
	var missing []int
	for _, guest := range invited {
		if !has(answered, guest) {
			missing = append(missing, guest)
		}
	}
	return missing
}

func has(list []int, guest int) bool { return slices.Contains(list, guest) }
