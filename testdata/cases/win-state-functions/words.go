// Package words counts the words and numbers of a text.
package words

type state func() state

// A Counter tallies what it has read.
type Counter struct {
	Words, Numbers int
	rest           string
}

// Read adds a text to the tally.
func (c *Counter) Read(text string) {
	c.rest = text
	for next := c.between; next != nil; {
		next = next()
	}
}

func (c *Counter) between() state {
	switch {
	case c.rest == "":
		return nil
	case c.rest[0] == ' ':
		c.rest = c.rest[1:]
		return c.between
	case '0' <= c.rest[0] && c.rest[0] <= '9':
		c.Numbers++
	default:
		c.Words++
	}
	return c.inWord
}

func (c *Counter) inWord() state {
	for c.rest != "" && c.rest[0] != ' ' {
		c.rest = c.rest[1:]
	}
	return c.between
}
