package overtaken

var names []string

func register(name string) int {
	names = append(names, name)
	return len(names)
}

// The first would wait for a variable above clean, and the second would overtake it.
var (
	first  = register(clean("a&"))
	second = register("b")
)

func IDs() (int, int) { return first, second }
