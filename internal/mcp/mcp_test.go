package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hone/hone/internal/job"
	"github.com/hone/hone/internal/report"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func connect(t *testing.T, options *sdk.ClientOptions) (*server, *sdk.ClientSession) {
	s := newServer(t.Context(), "test")
	near, far := sdk.NewInMemoryTransports()
	must(s.Connect(t.Context(), far, nil))
	session := must(sdk.NewClient(&sdk.Implementation{Name: "test"}, options).Connect(t.Context(), near, nil))
	t.Cleanup(func() { session.Close() })
	return s, session
}

func reportOf(result *sdk.CallToolResult) (r report.Report) {
	must(0, json.Unmarshal(must(json.Marshal(result.StructuredContent)), &r))
	return r
}

func TestEveryCommandIsATool(t *testing.T) {
	_, session := connect(t, nil)
	tools := map[string]object{}
	for _, tool := range must(session.ListTools(t.Context(), nil)).Tools {
		tools[tool.Name] = tool.InputSchema.(object)["properties"].(object)
	}
	if len(tools) != len(job.Commands) || tools["pgo_build"]["dir"] == nil || tools["prove"]["base"] == nil {
		t.Errorf("got %v", tools)
	}
	if got := tools["fix"]["w"].(object)["type"]; got != "boolean" {
		t.Errorf("w is a %v", got)
	}
	if got := session.InitializeResult().Instructions; got != Instructions || !strings.HasSuffix(Skill(), got) {
		t.Errorf("the instructions are %q", got)
	}
}

func TestABadCallIsAnErrorAndTheServerGoesOn(t *testing.T) {
	_, session := connect(t, nil)
	for want, arguments := range map[string]object{
		"no such folder":       {"dir": "/no/such/folder"},
		"has no such argument": {"colour": "red"},
		"threshold: want":      {"threshold": "much"},
		"want text":            {"targets": object{}},
		"is an option, not a":  {"targets": []string{"-toolexec=x"}},
		`no check "spe"`:       {"checks": []string{"tests", "spe"}},
	} {
		result := must(session.CallTool(t.Context(), &sdk.CallToolParams{Name: "prove", Arguments: arguments}))
		text := result.Content[0].(*sdk.TextContent).Text
		if !result.IsError || !strings.Contains(text, want) || reportOf(result).Error.Code != "usage" {
			t.Errorf("%v: got %q", arguments, text)
		}
	}
}

func TestCallsInDifferentFoldersRunAtOnce(t *testing.T) {
	_, session := connect(t, nil)
	var calls sync.WaitGroup
	for after, want := range map[int]report.Outcome{100: report.Better, 4000: report.Worse} {
		dir := t.TempDir()
		for name, ns := range map[string]int{"old.txt": 1000, "new.txt": after} {
			var text string
			for i := range 10 {
				text += fmt.Sprintf("BenchmarkA 1000 %d ns/op\n", ns+i)
			}
			must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		calls.Go(func() {
			result := must(session.CallTool(t.Context(), &sdk.CallToolParams{Name: "compare", Arguments: object{"dir": dir, "targets": []string{"old.txt", "new.txt"}}}))
			if r := reportOf(result); result.IsError || r.Measurements[0].Outcome != want {
				t.Errorf("want %s, got %+v", want, r)
			}
		})
	}
	calls.Wait()
}

func TestTimedRunsTakeTurnsAndCanBeCancelled(t *testing.T) {
	progressed := make(chan struct{}, 100)
	_, session := connect(t, &sdk.ClientOptions{ProgressNotificationHandler: func(context.Context, *sdk.ProgressNotificationClientRequest) {
		progressed <- struct{}{}
	}})
	// Each run notes its start and its end, and then fails, which ends its call.
	dir := t.TempDir()
	const noted = "echo start >>log; sleep 0.2; echo end >>log; false"
	var calls sync.WaitGroup
	for range 2 {
		calls.Go(func() {
			must(session.CallTool(t.Context(), &sdk.CallToolParams{Name: "compare", Arguments: object{"dir": dir, "a": noted, "b": noted}}))
		})
	}
	calls.Wait()
	if log := string(must(os.ReadFile(filepath.Join(dir, "log")))); strings.Count(log, "start") < 2 || strings.Contains(log, "start\nstart") {
		t.Errorf("the runs were\n%s", log)
	}

	ctx, cancel := context.WithCancel(t.Context())
	const endless = "sleep 600"
	call := &sdk.CallToolParams{Name: "compare", Arguments: object{"a": endless, "b": endless, "budget": "1h"}}
	call.SetProgressToken("token")
	go func() { <-progressed; time.Sleep(100 * time.Millisecond); cancel() }()
	if _, err := session.CallTool(ctx, call); err == nil {
		t.Error("the call was not cancelled")
	}
	// This would wait for ever if the cancelled call still had its turn.
	if result := must(session.CallTool(t.Context(), &sdk.CallToolParams{Name: "compare", Arguments: object{"a": "false", "b": "false"}})); reportOf(result).Error.Code != "command-failed" {
		t.Errorf("got %+v", reportOf(result))
	}
}

func TestALongReportIsCutAndCanBeFetchedWhole(t *testing.T) {
	s, session := connect(t, nil)
	long := &report.Report{Version: report.Version, Command: "fix", Patch: &report.Patch{Diff: strings.Repeat("+<é>\n", 20_000)}}
	for i := range 300 {
		long.Findings = append(long.Findings, report.Finding{Cause: report.Compute, Function: fmt.Sprint("f", i), Summary: strings.Repeat("slow ", 200)})
	}
	result := must(s.result(long))
	cut := reportOf(result)
	if size := len(must(json.Marshal(result))); size > 24_000 || cut.Findings[0].Function != "f0" || cut.Warnings[0].Code != "shortened" {
		t.Errorf("%d bytes: %+v", size, cut)
	}
	schema := must(jsonschema.NewCompiler().Compile("../../docs/report.schema.json"))
	if err := schema.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(string(must(json.Marshal(result.StructuredContent))))))); err != nil {
		t.Error(err)
	}
	whole := must(session.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: result.Content[1].(*sdk.ResourceLink).URI}))
	if whole.Contents[0].Text != string(must(json.Marshal(long))) {
		t.Error("the resource is not the whole report")
	}
}
