package tested

import (
	"errors"
	"regexp"
)

func Matches(s string) bool {
	ok, err := regexp.MatchString(`^a`, s)
	return err == nil && ok
}

func Check(s string) error {
	if ok, err := regexp.MatchString(`^\w+$`, s); err != nil || !ok {
		return errors.New("not a word")
	}
	return nil
}

func Reported(s string) error {
	if ok, err := regexp.MatchString(`^\d+$`, s); err != nil || !ok {
		return errors.Join(errors.New("not a number"), err)
	}
	return nil
}
