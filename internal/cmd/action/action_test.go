package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// runAction runs the scripts of action.yml as GitHub's runner would, and returns their log and the first that failed.
func runAction(t *testing.T, env, inputs map[string]string) (log, failed string) {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Name, ID, If, Run string
				Dir               string `yaml:"working-directory"`
				Env               map[string]string
			}
		}
	}
	root, _ := filepath.Abs("../../..")
	text, err := os.ReadFile(filepath.Join(root, "action.yml"))
	if err != nil || yaml.Unmarshal(text, &action) != nil {
		t.Fatal("cannot read action.yml: ", err)
	}
	values := map[string]string{"github.token": "made-up-token"}
	expand := func(text string) string {
		return regexp.MustCompile(`\$\{\{ .*? \}\}`).ReplaceAllStringFunc(text, func(e string) string { return values[strings.Trim(e, "${ }")] })
	}
	for name, input := range action.Inputs {
		values["inputs."+name] = expand(input.Default)
	}
	for name, value := range inputs {
		values["inputs."+name] = value
	}
	for _, s := range action.Runs.Steps {
		if strings.Contains(s.Run, "${{") {
			t.Errorf("the script of %q has an expression, through which text could become code", s.Name)
		}
		despiteFailure := strings.Contains(s.If, "!cancelled()") && values["steps.check.outputs.report"] != ""
		if s.Run == "" || failed != "" && !despiteFailure {
			continue
		}
		outputs := filepath.Join(t.TempDir(), "outputs")
		cmd := exec.CommandContext(t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", s.Run)
		cmd.Dir = filepath.Join(env["GITHUB_WORKSPACE"], expand(s.Dir))
		cmd.Env = append(cmd.Environ(), "GITHUB_ACTION_PATH="+root, "GITHUB_OUTPUT="+outputs, "GOWORK=off")
		all := maps.Clone(env)
		for name, value := range s.Env {
			all[name] = expand(value)
		}
		for name, value := range all {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		out, err := cmd.CombinedOutput()
		if log += string(out); err != nil && failed == "" {
			failed = s.Name
		}
		set, _ := os.ReadFile(outputs)
		for line := range strings.Lines(string(set)) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			values["steps."+s.ID+".outputs."+name] = value
		}
	}
	return log, failed
}

// pullRequest makes a remote with a pull request that makes two benchmarks allocate, and accepts that of one.
// It checks out the merge as actions/checkout does, with no history. The base has moved on since.
const pullRequest = `
git init -q -b "$GITHUB_BASE_REF" remote && cd remote && mkdir shop
git config user.name test && git config user.email test@example.com
printf 'module example.com/shop\n\ngo 1.26\n' >shop/go.mod
printf 'package shop\n\nfunc Total(n int) []byte {\n\treturn nil\n}\n' >shop/shop.go
printf 'package shop\n\nimport "testing"\n\nfunc BenchmarkTotal(b *testing.B) {
	for _, name := range []string{"meant", "<b>@all"} {
		b.Run(name, func(b *testing.B) { for b.Loop() { Total(4096) } })
	}\n}\n' >shop/shop_test.go
git add . && git commit -qm Start -m 'Accept-Slowdown: BenchmarkTotal long ago'
git checkout -qb topic
printf 'package shop\n\nfunc Total(n int) []byte {\n\treturn make([]byte, n)\n}\n' >shop/shop.go
git commit -qam Allocate -m 'Accept-Slowdown: BenchmarkTotal/meant is worth it'
git commit -q --allow-empty -m Another
git checkout -q --detach "$GITHUB_BASE_REF" && git merge -q --no-ff -m Merge topic && git update-ref refs/pull/7/merge HEAD
git checkout -q "$GITHUB_BASE_REF" && echo broken >shop/later.go && git add . && git commit -qm Later
cd .. && git init -q "$GITHUB_WORKSPACE" && git -C "$GITHUB_WORKSPACE" remote add origin "file://$PWD/remote" && cd "$GITHUB_WORKSPACE"
git fetch -q --depth=1 origin +refs/pull/7/merge:refs/remotes/pull/7/merge && git checkout -q refs/remotes/pull/7/merge
`

func TestAction(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || testing.Short() {
		t.Skip("the action runs bash and the go command")
	}
	m, workspace := newMock(t), t.TempDir()
	env := m.runner(t, workspace)
	env["GITHUB_BASE_REF"] = "release/$(touch${IFS}injected)'\""
	setUp := exec.Command("bash", "-ec", pullRequest)
	setUp.Dir, setUp.Env = t.TempDir(), append(os.Environ(), "GITHUB_WORKSPACE="+workspace, "GITHUB_BASE_REF="+env["GITHUB_BASE_REF"])
	if out, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}

	log, failed := runAction(t, env, map[string]string{"working-directory": "shop", "threshold": "50%"})
	summary, _ := os.ReadFile(env["GITHUB_STEP_SUMMARY"])
	t.Logf("the log:\n%s\nthe summary:\n%s", log, summary)
	for _, want := range []string{
		"\n::notice title=hone%3A slower%2C as accepted,file=shop/shop.go,line=4::BenchmarkTotal/meant ",
		"\n::error title=hone%3A slower,file=shop/shop.go,line=4::BenchmarkTotal/<b>@all ",
	} {
		if !strings.Contains(log, want) {
			t.Errorf("the log lacks %q", want)
		}
	}
	if failed != "Check" || !strings.HasPrefix(string(summary), "**Worse**") || !strings.HasSuffix(m.body(1), string(summary)) {
		t.Errorf("the step %q failed, and the comment is %q", failed, m.body(1))
	}
	if prose := regexp.MustCompile("`[^`]*`").ReplaceAllString(string(summary), ""); strings.Contains(prose, "@all") {
		t.Error("a benchmark's name is markup in the summary")
	}
	if out, _ := exec.Command("git", "-C", workspace, "status", "--porcelain").Output(); len(out) > 0 {
		t.Errorf("the checkout changed: %s", out)
	}

	env["GITHUB_EVENT_NAME"] = "pull_request_target"
	if log, failed := runAction(t, env, nil); failed != "Fetch the merge base" || !strings.Contains(log, "use pull_request") {
		t.Errorf("under pull_request_target, the step %q failed with %q", failed, log)
	}
}
