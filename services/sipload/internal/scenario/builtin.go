package scenario

import (
	"embed"
	"fmt"
	"time"

	"github.com/hone/hone/services/sipload/internal/media"
)

//go:embed builtin/*.xml
var builtins embed.FS

// Builtin returns the text of a built-in scenario.
func Builtin(name string) (string, error) {
	text, err := builtins.ReadFile("builtin/" + name + ".xml")
	if err != nil {
		return "", fmt.Errorf("no built-in scenario is called %q: use uac, uas, uac_pcap, ooc_default or ooc_dummy, or a file", name)
	}
	return string(text), nil
}

// LoadBuiltin loads a built-in scenario, which needs no file.
func LoadBuiltin(name string, options Options) (*Scenario, error) {
	text, err := Builtin(name)
	if err != nil {
		return nil, err
	}
	options.standIns = map[string]media.Clip{
		"pcap/g711a.pcap":       media.Tone(7 * time.Second),
		"pcap/dtmf_2833_1.pcap": media.Digits("1", 140*time.Millisecond, 101),
	}
	return Parse(name, text, options)
}
