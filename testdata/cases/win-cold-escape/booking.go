// Package booking checks hotel stays.
package booking

import "fmt"

// A Stay runs from one day of the year to another.
type Stay struct{ Room, Arrive, Leave int }

// A StayError reports a stay that cannot be booked.
type StayError struct{ Stay *Stay }

func (e *StayError) Error() string { return fmt.Sprintf("bad stay %v", *e.Stay) }

// Nights returns the length of a stay.
func Nights(room, arrive, leave int) (int, error) {
	stay := Stay{room, arrive, leave}
	if stay.Leave <= stay.Arrive {
		return 0, &StayError{&stay}
	}
	return stay.Leave - stay.Arrive, nil
}
