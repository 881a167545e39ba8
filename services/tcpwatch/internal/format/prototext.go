package format

import "github.com/hone/hone/services/tcpwatch/internal/record"

const protoTextStart = "row: {"

// appendProtoText appends a row as one line of an Envelope in text format, so any run of lines is an Envelope too.
func appendProtoText(b []byte, r *record.Row) []byte {
	b = append(b, protoTextStart...)
	for i := range record.Fields {
		if f := &record.Fields[i]; !f.IsZero(r) {
			b = append(append(append(b, ' '), f.Name...), ": "...)
			b = appendTextValue(b, f, r)
		}
	}
	return append(b, " }\n"...)
}

func appendTextValue(b []byte, f *record.Field, r *record.Row) []byte {
	switch f.Kind {
	case record.String:
		return append(appendEscaped(append(b, '"'), f.String(r)), '"')
	case record.Bytes:
		b = append(b, '"')
		for _, c := range f.Bytes(r) {
			b = append(b, '\\', 'x', hexDigits[c>>4], hexDigits[c&0xf])
		}
		return append(b, '"')
	case record.Enum:
		if name, ok := enumName(f.Number(r)); ok {
			return append(b, name...)
		}
	}
	return appendNumber(b, f.Kind, f.Number(r))
}
