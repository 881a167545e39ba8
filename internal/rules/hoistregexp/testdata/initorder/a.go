package initorder

import (
	"errors"
	"regexp"
)

var errEarly = errors.New("this initializer runs none of our code")

type matcher interface{ match(string) bool }

var matchers = []matcher{near{}, far{}}

// early calls the methods while the package is being initialized.
var early = matchers[0].match("a") && matchers[1].match("b")

type near struct{}

func (near) match(s string) bool { return regexp.MustCompile(`a`).MatchString(s) }

func Match(s string) (bool, bool, bool) { return early, near{}.match(s), far{}.match(s) }
