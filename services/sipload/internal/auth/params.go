package auth

import (
	"errors"
	"fmt"
	"strings"
)

const space = " \t\r\n"

func isSeparator(r rune) bool { return r == ',' || strings.ContainsRune(space, r) }

// parseDigest returns the parameters of a challenge or of credentials, by their names in lower case.
// The digest library's own parser refuses much that SIP allows, such as a dot in a token.
func parseDigest(header []byte) (map[string]string, error) {
	text := strings.TrimLeft(string(header), space)
	end := strings.IndexAny(text, space)
	if end < 0 || !strings.EqualFold(text[:end], "Digest") {
		return nil, errors.New("its scheme is not Digest")
	}
	params := make(map[string]string)
	for text = strings.TrimLeftFunc(text[end:], isSeparator); text != ""; text = strings.TrimLeftFunc(text, isSeparator) {
		name, rest, ok := strings.Cut(text, "=")
		if name = strings.ToLower(strings.TrimRight(name, space)); !ok || strings.ContainsFunc(name, isSeparator) {
			return nil, fmt.Errorf("%q is not a parameter", name)
		}
		if params[name], text, ok = cutValue(strings.TrimLeft(rest, space)); !ok {
			return nil, fmt.Errorf("the quotes of %s are not closed", name)
		}
	}
	if _, ok := params["nonce"]; !ok {
		return nil, errors.New("it has no nonce")
	}
	return params, nil
}

// cutValue takes a token or a quoted string from the start of text.
func cutValue(text string) (value, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		if end := strings.IndexFunc(text, isSeparator); end >= 0 {
			return text[:end], text[end:], true
		}
		return text, "", true
	}
	unquoted := make([]byte, 0, 128)
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '"':
			return string(unquoted), text[i+1:], true
		case text[i] == '\\' && i+1 < len(text):
			i++
		}
		if text[i] != '\r' && text[i] != '\n' { // the header is folded here
			unquoted = append(unquoted, text[i])
		}
	}
	return "", "", false
}
