// Package route turns request paths into the labels of metrics.
package route

import (
	"fmt"
	"strings"
)

// A Namer names the routes of one service.
type Namer struct {
	service string
}

// NewNamer returns the namer of a service.
func NewNamer(service string) *Namer { return &Namer{service: service} }

// Name returns a path's label, in which each number is a placeholder.
func (n *Namer) Name(path string) string {
	parts := strings.Split(path, "/")
	for i, part := range parts {
		if part != "" && strings.Trim(part, "0123456789") == "" {
			parts[i] = ":id"
		}
	}
	return fmt.Sprintf("%s %q", n.service, strings.Join(parts, "/"))
}
