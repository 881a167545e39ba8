// Package access decides who may open a door.
package access

import (
	"log"
	"slices"
)

// A Door lets in those who have one of its roles.
type Door struct {
	Name  string
	Roles []string
}

// Allow reports whether a role opens the door. Each refusal goes to the audit log.
func (d Door) Allow(role string) bool {
	if slices.Contains(d.Roles, role) {
		return true
	}
	audit.Printf("refused %q at %q", role, d.Name)
	return false
}

var audit = log.New(log.Writer(), "audit: ", log.LstdFlags)
