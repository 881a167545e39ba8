package second

import (
	"fmt"
	"strings"
)

func AtLeastTwo(s string) string {
	parts := strings.Split(s, ".")
	if len(parts) > 1 {
		return parts[1] + parts[0]
	}
	return parts[0]
}

func AlsoExactlyTwo(s string) string {
	parts := strings.Split(s, ".")
	if len(parts) < 2 {
		return ""
	}
	if len(parts) == 2 {
		return "two"
	}
	return parts[1]
}

func MayBeOne(s string) string {
	parts := strings.Split(s, ".")
	return parts[1]
}

func Reported(line string) (string, error) {
	fields := strings.Fields(line)
	if len(fields) != 3 {
		return "", fmt.Errorf("want three fields, got %#v", fields)
	}
	return fields[2], nil
}

func ReportedAndKept(line string) ([]string, error) {
	fields := strings.Split(line, ",")
	if len(fields) != 3 {
		return nil, fmt.Errorf("want three fields, got %q", fields)
	}
	return fields, nil
}
