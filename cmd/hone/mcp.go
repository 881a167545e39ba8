package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/hone/hone/internal/mcp"
	"github.com/hone/hone/internal/render"
	"github.com/hone/hone/internal/report"
)

const mcpHelp = `usage: hone mcp [-instructions | -skill]

Mcp serves the Model Context Protocol on standard input and output, so that a
coding agent can call hone's commands as tools. A tool has its command's name and
options; "dir" stands for -C, and "targets" is a list.

Flags:
  -instructions
    	print what the server teaches the agent, and exit
  -skill
    	print the same as the SKILL.md of an agent skill, and exit
`

func serveMCP(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("mcp", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	instructions, skill := flags.Bool("instructions", false, ""), flags.Bool("skill", false, "")
	err := flags.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		_, err = fmt.Fprint(stdout, mcpHelp)
	case err != nil || flags.NArg() > 0:
		err = usageErrorf("mcp takes only -instructions or -skill: see 'hone help mcp'")
	case *instructions:
		_, err = fmt.Fprint(stdout, mcp.Instructions)
	case *skill:
		_, err = fmt.Fprint(stdout, mcp.Skill())
	default:
		err = mcp.Serve(ctx, versionName(), io.NopCloser(interruptible{ctx, os.Stdin}), os.Stdout)
	}
	if err != nil {
		render.Error(stderr, report.AsError(err))
		return exitError
	}
	return exitOK
}
