// Package label prints shipping labels.
package label

import (
	"fmt"
	"strings"
)

// A Parcel is what is shipped, and to whom.
type Parcel struct {
	Name, Street, City string
	Grams              int
}

// A Labeler prints the labels of one depot.
type Labeler struct {
	depot string
}

// New returns the labeler of a depot.
func New(depot string) *Labeler { return &Labeler{depot: depot} }

// Label returns the text to print for a parcel.
func (l *Labeler) Label(p Parcel) string {
	address := strings.ToUpper(strings.Join([]string{p.Name, p.Street, p.City}, "\n"))
	return fmt.Sprintf("%q\n%.2f kg\nfrom %s", address, float64(p.Grams)/1000, l.depot)
}
