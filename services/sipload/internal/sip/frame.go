package sip

import "bytes"

// HeadersEnd is what follows the last header. With PGO, bytes.Index is inlined in a way that
// would allocate a separator converted in the call.
var HeadersEnd = []byte("\r\n\r\n")

// SplitMessages is a [bufio.SplitFunc] for SIP over a stream.
//
// Damage never ends the stream. Text that is not a message comes out as a token of
// its own, which [Parse] refuses, and framing resumes at the next start line. The
// scanner's buffer must be allowed to grow beyond [MaxSize].
func SplitMessages(data []byte, _ bool) (advance int, token []byte, err error) {
	text := skipLineEnds(data)
	skipped := len(data) - len(text)
	n := frameLen(text)
	if n == 0 && len(text) > MaxSize {
		n = len(text)
	}
	if n == 0 {
		return skipped, nil, nil
	}
	return skipped + n, text[:n], nil
}

// frameLen returns the length of the first message or stray line, or 0 if it is incomplete.
func frameLen(text []byte) int {
	end, pos := lineAt(text, 0)
	if end == pos {
		return 0
	}
	if _, _, ok := parseStartLine(text[:end]); !ok {
		if i := bytes.Index(text[1:max(end, 1)], []byte(version+" ")); i >= 0 {
			return 1 + i // a response follows the damage on the same line
		}
		return pos
	}
	bodyLen := 0
	for {
		start := pos
		if end, pos = lineAt(text, start); end == pos {
			return 0
		}
		if end == start {
			break
		}
		line := text[start:end]
		if mayStartMessage(line) {
			if _, _, ok := parseStartLine(line); ok {
				return start // the message was cut short by the next
			}
		}
		if first := lower(line[0]); first == 'c' || first == 'l' { // framing reads every line once more, so most must cost little
			if name, value := cut(line, ':'); ContentLength.matches(bytes.TrimSpace(name)) {
				bodyLen, _ = leadingNumber(bytes.TrimSpace(value))
			}
		}
	}
	switch {
	case bodyLen < 0 || bodyLen > MaxSize-pos:
		return pos
	case len(text) < pos+bodyLen:
		return 0
	}
	return pos + bodyLen
}

func mayStartMessage(line []byte) bool {
	if len(line) <= len(version) {
		return false
	}
	return string(line[:len(version)]) == version || string(line[len(line)-len(version):]) == version || isBlank(line[len(line)-1])
}

// CommandEnd is the byte that ends a 3PCC command.
const CommandEnd = 0x1B

// SplitCommands is a [bufio.SplitFunc] for 3PCC commands.
func SplitCommands(data []byte, _ bool) (advance int, token []byte, err error) {
	if i := bytes.IndexByte(data, CommandEnd); i >= 0 {
		return i + 1, data[:i], nil
	}
	return 0, nil, nil
}
