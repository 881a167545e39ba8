// Package mcp offers hone's commands as tools of the Model Context Protocol: tool calls in, jobs out.
package mcp

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hone/hone/internal/job"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

// Instructions teach an agent the loop.
//
//go:embed instructions.md
var Instructions string

// Skill returns the instructions as the SKILL.md of an agent skill.
func Skill() string {
	return "---\nname: hone\ndescription: Make Go code faster with hone. Use when asked to optimize Go code, find why it is slow, or check a performance patch.\n---\n\n" + Instructions
}

// A server holds what the calls of one session share.
type server struct {
	*sdk.Server
	life    context.Context
	turns   workload.Turns
	reports archive
}

// Serve answers one client, until it hangs up or ctx ends.
func Serve(ctx context.Context, version string, in io.ReadCloser, out io.WriteCloser) error {
	err := newServer(ctx, version).Run(ctx, &sdk.IOTransport{Reader: in, Writer: out})
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func newServer(ctx context.Context, version string) *server {
	s := &server{life: ctx, turns: workload.NewTurns()}
	s.Server = sdk.NewServer(&sdk.Implementation{Name: "hone", Version: version}, &sdk.ServerOptions{Instructions: Instructions})
	for _, cmd := range job.Commands {
		s.AddTool(toolOf(cmd), func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			r, err := s.run(ctx, cmd, request)
			if r == nil {
				r = &report.Report{Version: report.Version, Command: cmd.Name, Error: report.AsError(err)}
			}
			return s.result(r)
		})
	}
	s.AddResourceTemplate(&sdk.ResourceTemplate{
		Name: "report", Description: "The whole of a report that was cut to fit a tool's result", URITemplate: reportURI + "{number}", MIMEType: jsonType,
	}, s.reports.read)
	return s
}

// run does the job of one call.
func (s *server) run(ctx context.Context, cmd *job.Command, request *sdk.CallToolRequest) (r *report.Report, err error) {
	// One call's fault must not end the others.
	defer func() {
		if fault := recover(); fault != nil {
			r, err = nil, fmt.Errorf("hone has a bug, which is worth a report: %v", fault)
		}
	}()
	j := job.New(cmd)
	if err := setArguments(j, request.Params.Arguments); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()

	j.Stdin = strings.NewReader("") // the real one carries the protocol
	j.Progress = notify(ctx, request)
	return j.Run(s.turns.Share(ctx))
}
