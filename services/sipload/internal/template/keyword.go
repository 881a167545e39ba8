package template

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/services/sipload/internal/sip"
)

type keyword uint8

const (
	none keyword = iota

	// Text.
	callID
	service
	transport
	uriTransport
	remoteHost
	remoteIP
	localIP
	localIPType
	mediaIP
	mediaIPType
	peerTagParam
	nextURL
	lastRequestURI
	lastMessage
	date
	timestamp
	version
	fill
	authentication

	// Text that takes its line with it when it is empty.
	lastHeader
	routes
	variable
	field

	// Numbers, which take an offset.
	branch
	length
	callNumber
	pid
	msgIndex
	cseq
	lastCSeq
	remotePort
	localPort
	mediaPort
	autoMediaPort
	videoPort
	userID
	users
	clockTick
	dynamicID
)

// isFixed reports whether a keyword has one value for a whole run.
func (k keyword) isFixed(sharedPort int) bool {
	switch k {
	case service, transport, uriTransport, remoteHost, remoteIP, remotePort, localIP, localIPType,
		mediaIP, mediaIPType, mediaPort, videoPort, version, pid, users:
		return true
	}
	return k == localPort && sharedPort != 0
}

var keywords = map[string]keyword{
	"call_id": callID, "service": service, "transport": transport,
	"remote_host": remoteHost, "remote_ip": remoteIP, "remote_port": remotePort,
	"local_ip": localIP, "server_ip": localIP, "local_ip_type": localIPType, "local_port": localPort,
	"media_ip": mediaIP, "media_ip_type": mediaIPType, "media_port": mediaPort, "auto_media_port": autoMediaPort,
	"rtpstream_audio_port": mediaPort, "rtpstream_video_port": videoPort,
	"peer_tag_param": peerTagParam, "next_url": nextURL, "routes": routes,
	"last_Request_URI": lastRequestURI, "last_cseq_number": lastCSeq, "last_message": lastMessage,
	"date": date, "timestamp": timestamp, "clock_tick": clockTick, "sipp_version": version,
	"branch": branch, "len": length, "cseq": cseq, "call_number": callNumber, "pid": pid, "msg_index": msgIndex,
	"userid": userID, "users": users, "dynamic_id": dynamicID,
}

var (
	withOffset = regexp.MustCompile(`^(\w+)([+-]\d{1,9})$`)
	fieldName  = regexp.MustCompile(`^field(\d{1,6})$`)
)

// compileKeyword compiles what stands between brackets. A constant comes back as text alone.
func compileKeyword(text string, scope Scope) (part, error) {
	if k, ok := keywords[text]; ok {
		return part{keyword: k}, nil
	}
	if m := withOffset.FindStringSubmatch(text); m != nil && keywords[m[1]] >= branch {
		offset, err := strconv.Atoi(m[2])
		return part{keyword: keywords[m[1]], offset: offset}, err
	}
	if value, ok := scope.Keys[text]; ok {
		return part{text: value}, nil
	}
	if name, ok := strings.CutPrefix(text, "$"); ok && name != "" && scope.Variable != nil {
		return part{keyword: variable, index: scope.Variable(name)}, nil
	}
	if name, ok := strings.CutPrefix(text, "last_"); ok {
		return part{keyword: lastHeader, header: sip.Name(strings.TrimRight(name, ": "))}, nil
	}
	name, params, _ := strings.Cut(text, " ")
	if m := fieldName.FindStringSubmatch(name); m != nil {
		return compileField(m[1], params, scope)
	}
	switch name {
	case "authentication":
		return compileAuthentication(params, scope)
	case "fill":
		return compileFill(params, scope)
	case "file":
		return compileFile(params, scope)
	case "tdmmap":
		return part{}, errors.New("this keyword is not supported")
	}
	return part{}, fmt.Errorf(`unknown keyword; define it with -key %s VALUE, or write \x5B for a literal bracket`, name)
}

func compileField(number, text string, scope Scope) (part, error) {
	params, err := parseParams(text, "file", "line")
	if err != nil {
		return part{}, err
	}
	p := part{keyword: field}
	p.index, _ = strconv.Atoi(number)
	if p.file, err = scope.Files.Find(params["file"]); err != nil {
		return part{}, err
	}
	p.file.Need(p.index)
	if line, ok := params["line"]; ok {
		row, err := Text(line, scope)
		p.args = []*Template{row}
		return p, err
	}
	return p, nil
}

// compileAuthentication makes a part whose arguments are those of authorize,
// each nil if it was left out.
func compileAuthentication(text string, scope Scope) (part, error) {
	names := []string{"username", "password", "aka_K", "aka_OP", "aka_AMF"}
	params, err := parseParams(text, names...)
	if err != nil {
		return part{}, err
	}
	p := part{keyword: authentication, args: make([]*Template, len(names))}
	for i, name := range names {
		if value, ok := params[name]; ok {
			if p.args[i], err = Text(value, scope); err != nil {
				return part{}, err
			}
		}
	}
	return p, nil
}

func compileFill(text string, scope Scope) (part, error) {
	params, err := parseParams(text, "variable", "text")
	if err != nil {
		return part{}, err
	}
	if params["variable"] == "" || scope.Variable == nil {
		return part{}, errors.New("needs variable=NAME")
	}
	filler, err := Constant(params["text"], scope)
	if err != nil {
		return part{}, err
	}
	filler = cmp.Or(filler, "X")
	return part{keyword: fill, index: scope.Variable(params["variable"]), args: []*Template{{parts: []part{{text: filler}}}}}, nil
}

func compileFile(text string, scope Scope) (part, error) {
	params, err := parseParams(text, "name")
	if err != nil {
		return part{}, err
	}
	name, err := Constant(params["name"], scope)
	if err != nil {
		return part{}, err
	}
	if name == "" || scope.ReadFile == nil {
		return part{}, errors.New("needs name=FILE")
	}
	content, err := scope.ReadFile(name)
	return part{text: string(content)}, err
}

// Constant expands text that must be known before any call: it may use -key names only.
func Constant(text string, scope Scope) (string, error) {
	t, err := Text(text, scope)
	if err != nil {
		return "", err
	}
	if len(t.parts) > 1 {
		return "", fmt.Errorf("%q: a value that differs from call to call is not supported here", text)
	}
	return t.parts[0].text, nil
}

// parseParams reads name=value pairs. A value may be quoted, hold keywords, or be hexadecimal after 0x.
func parseParams(text string, known ...string) (map[string]string, error) {
	params := make(map[string]string)
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		name, rest, ok := strings.Cut(text, "=")
		if !ok || !slices.Contains(known, name) {
			return nil, fmt.Errorf("parameter %q is not supported; use %s", name, strings.Join(known, " or "))
		}
		params[name], text = cutValue(rest)
	}
	return params, nil
}

// bracketEscaper keeps bytes from being read as keywords or escapes.
var bracketEscaper = strings.NewReplacer(`[`, `\x5B`, `\`, `\x5C`)

func cutValue(text string) (value, rest string) {
	if quoted, ok := strings.CutPrefix(text, `"`); ok {
		value, rest, _ = strings.Cut(quoted, `"`)
		return value, rest
	}
	end := 0
	for ; end < len(text) && text[end] != ' '; end++ {
		if text[end] == '[' {
			end += max(0, closingBracket(text[end:]))
		}
	}
	if digits, ok := strings.CutPrefix(text[:end], "0x"); ok && digits != "" {
		if decoded, err := hex.DecodeString(digits); err == nil {
			return bracketEscaper.Replace(string(decoded)), text[end:]
		}
	}
	return text[:end], text[end:]
}
