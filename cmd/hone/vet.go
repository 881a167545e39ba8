package main

import (
	"context"
	"flag"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/hone/hone/internal/poolcheck"
	"github.com/hone/hone/internal/report"
)

var vetCommand = &command{
	name:    "vet",
	usage:   "[PACKAGES]",
	summary: "find misuse of pooled objects",
	doc: `Vet reads the packages' source for misuse of a sync.Pool: a use after Put, a
second Put, and a Put of an object that is still referenced, because it or a
slice of its bytes was stored, sent, returned or given to a goroutine. It sees
through wrapper functions and generic pools, across packages. It runs nothing,
and leaves test files out.

It exits with 1 if it finds a misuse. The same check runs under the go command:

	go vet -vettool=$(which hone) ./...`,
	sarif:  true,
	define: func(*flag.FlagSet) job { return vet },
}

func vet(ctx context.Context, s *session) (*report.Report, error) {
	findings, err := poolcheck.Check(ctx, s.tree, s.packages()...)
	if err != nil {
		return nil, err
	}
	r := &report.Report{Findings: findings}
	if len(findings) > 0 {
		return r, errGate
	}
	return r, nil
}

// serveGoVet answers the go command and exits, if args show that it is running hone as its -vettool.
func serveGoVet(args []string) {
	if len(args) == 0 {
		return
	}
	asks := len(args) == 1 && (args[0] == "-V=full" || args[0] == "-flags")
	isOperand := func(arg string) bool { return !strings.HasPrefix(arg, "-") }
	checks := strings.HasSuffix(args[len(args)-1], ".cfg") && !slices.ContainsFunc(args[:len(args)-1], isOperand)
	if asks || checks {
		unitchecker.Main(poolcheck.Analyzer)
	}
}
