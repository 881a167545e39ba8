package apart

func Hex(s string) bool { return hex.MatchString(s) }

func Octal(s string) bool { return octal.MatchString(s) }
