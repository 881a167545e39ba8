package options

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/services/sipload/internal/transport"
)

func TestParse(t *testing.T) {
	o, err := Parse(strings.Fields("-key a -bg --m 5 first host:5070 -r=7 -rp 2s -d 250 -timeout 1.5 -t tn -bg -default_behaviors all,-bye -max_retrans 7 -s bob"))
	if err != nil {
		t.Fatal(err)
	}
	e := o.Engine
	for name, ok := range map[string]bool{
		"host":       o.Remote == "host:5070",
		"key":        o.Scenario.Keys["a"] == "-bg",
		"rate":       e.Calls == 5 && e.Rate == 3.5,
		"units":      o.Scenario.Pause == 250*time.Millisecond && o.Timeout == 1500*time.Millisecond,
		"transport":  o.Transport.Protocol == transport.TCP && o.PerCall,
		"behaviors":  !e.HangUp && e.AbortOnUnexpected,
		"retries":    e.InviteRetries == 5 && e.OtherRetries == 7,
		"defaults":   o.Main.Builtin == "uac" && o.AuthUser == "bob",
		"background": slices.Index(o.Background, "-bg") == 2 && !slices.Contains(o.Background[3:], "-bg"),
	} {
		if !ok {
			t.Errorf("%s is wrong in %+v", name, o)
		}
	}
}

func TestRefusals(t *testing.T) {
	for args, want := range map[string]string{
		"-nope":             "unknown flag -nope",
		"-master m":         "-master is not supported",
		"-t ui":             "-t ui: this transport is not supported",
		"-key a":            "-key needs NAME VALUE",
		"-r fast":           "-r fast: want a number",
		"-r NaN":            "want a number",
		"-p 70000":          "from 0 to 65535",
		"-d -1":             "want a time",
		"-nr=1":             "takes no value",
		"-tls_version 1.4":  "want 1.0",
		"-ws_path ws":       "want a path",
		"-sn uac -sf f.xml": "cannot both",
		"-rp 0":             "longer than 0",
		"-timeout_error":    "needs -timeout",
	} {
		if _, err := Parse(strings.Fields(args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", args, err, want)
		}
	}
}
