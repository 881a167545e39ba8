package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

var update = flag.Bool("update", false, "rewrite the files that scripts compare with")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"hone": main})
}

func TestScripts(t *testing.T) {
	if testing.Short() {
		t.Skip("the scripts run the go command")
	}
	// The scripts share the user's caches, or each would build the standard library.
	out, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	var goEnv map[string]string
	if err := json.Unmarshal(out, &goEnv); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			for name, value := range goEnv {
				env.Setenv(name, value)
			}
			hone, _, _ := strings.Cut(env.Getenv("PATH"), string(os.PathListSeparator))
			env.Vars = append(env.Vars, "HONE_BIN="+hone,
				"HOME="+env.WorkDir+"/.home", "HONE_SHARED="+os.Getenv("HONE_SHARED"),
				"GOWORK=off", "GOPROXY=off", "GOTOOLCHAIN=local", "GOFLAGS=-buildvcs=false",
				"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
				"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":  scriptExits,
			"json":   scriptJSON,
			"commit": scriptCommit,
		},
	})
}

// scriptExits runs a program that must exit with a code: exits CODE PROGRAM [ARG...]
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := err.(*exec.ExitError) //nolint:errorlint // Exec does not wrap it
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

var reportSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	return jsonschema.NewCompiler().Compile("../../docs/report.schema.json")
})

// scriptJSON holds the JSON on standard output to the published schema, and matches a value in it: json PATH REGEXP
//
// PATH is keys and indexes joined by dots; * is any element. The whole value
// must match: a string without its quotes, and anything else as JSON.
func scriptJSON(ts *testscript.TestScript, negate bool, args []string) {
	var doc any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &doc))
	if top, _ := doc.(map[string]any); top["runs"] == nil { // not SARIF
		schema, err := reportSchema()
		ts.Check(err)
		ts.Check(schema.Validate(doc))
	}
	want := regexp.MustCompile(`(?s)^(?:` + args[1] + `)$`)
	values := lookUp(doc, strings.Split(args[0], "."))
	matched := false
	for _, value := range values {
		matched = matched || want.MatchString(value)
	}
	if matched == negate {
		ts.Fatalf("%s is %q", args[0], values)
	}
}

func lookUp(doc any, path []string) []string {
	if len(path) == 0 {
		if text, ok := doc.(string); ok {
			return []string{text}
		}
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(doc)
		return []string{strings.TrimSpace(text.String())}
	}
	var values []string
	switch doc := doc.(type) {
	case map[string]any:
		if value, ok := doc[path[0]]; ok {
			return lookUp(value, path[1:])
		}
	case []any:
		for i, value := range doc {
			if path[0] == "*" || path[0] == fmt.Sprint(i) {
				values = append(values, lookUp(value, path[1:])...)
			}
		}
	}
	return values
}

// scriptCommit commits the current directory, making it a repository if need be.
func scriptCommit(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "init", "-q"))
	ts.Check(ts.Exec("git", "add", "-A", "--", ".", ":!.home", ":!.tmp"))
	ts.Check(ts.Exec("git", "commit", "-qm", "step"))
}
