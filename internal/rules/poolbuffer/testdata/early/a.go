package early

type quoter interface{ quote(string) string }

// This runs before any variable of the next file has its value.
var greeting = quoter(double{}).quote("hello")

func Quote(s string) string { return greeting + double{}.quote(s) }
