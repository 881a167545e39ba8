// Package xref writes objects that record their own offsets.
package xref

import (
	"bytes"
	"fmt"
)

// Object appends a named object to the file.
func Object(file *bytes.Buffer, name string) {
	fmt.Fprintf(file, "obj %s at %d\n", name, file.Len())
}
