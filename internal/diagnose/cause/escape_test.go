package cause

import "testing"

func TestCalledIn(t *testing.T) {
	for call, want := range map[string]string{
		"keep(&v)":                     "keep",
		"(*Queue).Push(q, &v)":         "(*Queue).Push",
		"w.Write(([]byte)(text), &v)":  "w.Write",
		"pick(key)(wrap(a), wrap(&v))": "pick(key)",
		"v":                            "v",
	} {
		if got := calledIn(call); got != want {
			t.Errorf("calledIn(%q) = %q, want %q", call, got, want)
		}
	}
}
