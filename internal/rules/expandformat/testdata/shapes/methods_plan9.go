package shapes

func (varies) String() string { return "plan 9" }
