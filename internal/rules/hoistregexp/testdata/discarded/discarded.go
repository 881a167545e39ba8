package discarded

import "regexp"

func Valid() bool {
	_, err := regexp.Compile(`^\pL{100}[a-z]{900}$`)
	if err != nil {
		return false
	}
	return true
}
