package bound

type counter struct{ n int }

func (c *counter) inc() { c.n++ }

// The bound method would go on counting in the original.
func Bound(bad bool) *counter {
	var c counter
	inc := c.inc
	if bad {
		inc()
		return &c
	}
	return nil
}
