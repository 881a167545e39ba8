package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/job"
)

func TestInvocationHoldsNoCredential(t *testing.T) {
	for _, args := range [][]string{
		{"-bearer", "s3cret"}, {"--header=X-Key: s3cret"}, {"me:s3cret@host:6060"}, {"https://me:s3cret@@host/x"}, {"https://s3cret@host"},
		{"host:6060/?seconds=5&token=s3cret"}, {"-pyroscope=https://me:s3cret@host"},
		{"-load", `curl -H "Authorization: Bearer s3cret" -u me:s3cret http://me:s3cret@host/?key=s3cret`},
	} {
		if line := strings.Join(invocation(job.Commands[0], args), " "); strings.Contains(line, "s3cret") {
			t.Errorf("%q gives %s", args, line)
		}
	}
	harmless := []string{"host:6060/debug/pprof/profile?seconds=5", "example.com/m@v1.0.0", "-bench=^A?$"}
	if got := invocation(job.Commands[0], harmless)[2:]; !slices.Equal(got, harmless) {
		t.Errorf("got %q", got)
	}
}
