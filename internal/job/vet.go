package job

import (
	"context"
	"flag"

	"github.com/hone/hone/internal/poolcheck"
	"github.com/hone/hone/internal/report"
)

var vetCommand = &Command{
	Name:    "vet",
	Usage:   "[PACKAGES]",
	Summary: "find misuse of pooled objects",
	Doc: `Vet reads the packages' source for misuse of a sync.Pool: a use after Put, a
second Put, and a Put of an object that is still referenced, because it or a
slice of its bytes was stored, sent, returned or given to a goroutine. It sees
through wrapper functions and generic pools, across packages. It runs nothing,
and leaves test files out.

It exits with 1 if it finds a misuse. The same check runs under the go command:

	go vet -vettool=$(which hone) ./...`,
	SARIF:  true,
	define: func(*flag.FlagSet) work { return vet },
}

func vet(ctx context.Context, j *Job) (*report.Report, error) {
	findings, err := poolcheck.Check(ctx, j.tree, j.packages()...)
	if err != nil {
		return nil, err
	}
	r := &report.Report{Findings: findings}
	if len(findings) > 0 {
		return r, ErrGate
	}
	return r, nil
}
