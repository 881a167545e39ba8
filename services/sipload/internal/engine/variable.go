package engine

import (
	"strconv"

	"github.com/hone/hone/services/sipload/internal/scenario"
)

// value is what a variable holds. As in SIPp, the kinds do not convert: text read as
// a number is 0, and a number read as text is empty.
type value struct {
	kind   valueKind
	number float64 // 1 or 0 for a boolean
	text   string
}

type valueKind uint8

const (
	unset valueKind = iota
	isText
	isNumber
	isBoolean
)

func textValue(text string) value      { return value{kind: isText, text: text} }
func numberValue(number float64) value { return value{kind: isNumber, number: number} }

func booleanValue(truth bool) value {
	if truth {
		return value{kind: isBoolean, number: 1}
	}
	return value{kind: isBoolean}
}

func (v *value) isSet() bool { return v.kind == isText || v.number != 0 }

func (c *call) variable(id int) *value {
	l := c.loop
	switch scope := l.cfg.Scenario.Variables[id].Scope; {
	case scope == scenario.Global:
		return l.globals[id]
	case scope == scenario.PerUser && c.user > 0:
		if l.byUser[c.user] == nil {
			l.byUser[c.user] = make([]value, len(c.variables))
		}
		return &l.byUser[c.user][id]
	}
	return &c.variables[id]
}

// setGlobals gives global variables the values from the command line.
func (l *loop) setGlobals() {
	for name, text := range l.cfg.Globals {
		if id := l.cfg.Scenario.Global(name); id != scenario.None {
			*l.globals[id] = textValue(text)
		}
	}
}

// set assigns to a variable, unless id is None.
func (c *call) set(id int, v value) {
	if id != scenario.None {
		*c.variable(id) = v
	}
}

// Number implements template.Variables.
func (c *call) Number(id int) float64 {
	if v := c.variable(id); v.kind == isNumber {
		return v.number
	}
	return 0
}

// AppendVariable implements template.Variables.
func (c *call) AppendVariable(dst []byte, id int) []byte {
	v := c.variable(id)
	switch {
	case v.kind == isBoolean:
		return strconv.AppendBool(dst, v.isSet())
	case v.kind == isNumber && v.isSet():
		return strconv.AppendFloat(dst, v.number, 'f', 6, 64)
	}
	return append(dst, v.text...)
}

func (c *call) operand(o scenario.Operand) float64 {
	if o.Variable == scenario.None {
		return o.Constant
	}
	return c.Number(o.Variable)
}
