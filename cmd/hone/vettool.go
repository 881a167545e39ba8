package main

import (
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/hone/hone/internal/poolcheck"
)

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
