package apart

import "regexp"

// hex is a checksum.
var hex = regexp.MustCompile(`^[0-9a-f]+$`)

//hone:ignore
var octal = regexp.MustCompile(`^[0-7]+$`)
