package engine

import (
	"testing"

	"github.com/hone/hone/services/sipload/internal/stats"
)

func TestSetDestination(t *testing.T) {
	move := func(protocol string) string {
		return sends("INFO", "") + does(`<assign assign_to="p" value="5071"/><setdest host="127.0.0.9" port="[$p]" protocol="`+protocol+`"/>`) + sends("BYE", "")
	}
	script(t, move("udp"), func(p *peer) {
		p.expect("INFO", "BYE")
		if to := p.wire.lastTo.Load(); to.String() != "127.0.0.9:5071" {
			t.Errorf("the BYE went to %v", to)
		}
	})
	script(t, move("tcp"), func(p *peer) {
		p.expect("INFO")
		p.warned(`cannot change its protocol from UDP to "tcp"`)
	})
}

func TestLookupInAFileNamedByAVariable(t *testing.T) {
	for file, want := range map[string]string{"users.csv": "1.000000", "other.csv": ""} {
		script(t, `<Global variables="file"/>`+does(`<lookup assign_to="row" file="[$file]" key="bob"/>`)+logs("[$row]")+sends("INFO", ""), func(p *peer) {
			if p.logged(want); want == "" {
				p.warned("add -inf other.csv")
			}
		}, func(c *Config) { c.Globals = map[string]string{"file": file} })
	}
}

func TestChecksOutsideActionOnlyWarn(t *testing.T) {
	script(t, `<recv request="INVITE"><ereg regexp="absent" check_it="true"/><ereg regexp="sip:n..." assign_to="a"/></recv>`+logs("[$a]"), func(p *peer) {
		p.deliver(request("INVITE", "a"))
		p.logged("sip:near")
		p.warned("<ereg> must match")
		p.count(stats.Successful, 1)
	})
}
