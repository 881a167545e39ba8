package later

type record struct{ text string }

// The closures add to the field after the loop, when it has been set anew.
func Closure(lines []string) string {
	r := &record{}
	var undo []func()
	for _, line := range lines {
		r.text += line
		undo = append(undo, func() { r.text += "/" })
	}
	r.text = "reset"
	for _, f := range undo {
		f()
	}
	return r.text
}
