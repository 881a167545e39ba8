package agent

import (
	"os/exec"

	"github.com/hone/hone/internal/report"
)

// presets run each client once, with no terminal, and with the least rights that let it edit its working directory.
var presets = map[string]string{
	"claude":   `claude -p --permission-mode acceptEdits --allowedTools 'Bash(go build:*)' 'Bash(go test:*)' 'Bash(go vet:*)'`,
	"codex":    `codex exec --sandbox workspace-write --ephemeral -`,
	"gemini":   `gemini --skip-trust --approval-mode auto_edit -p 'Carry out the task above.'`,
	"aider":    `aider --message-file "$HONE_TASK" --yes-always --no-auto-commits --no-gitignore --no-detect-urls --no-check-update "$HONE_FILE" </dev/null`,
	"opencode": `opencode run "$(cat "$HONE_TASK")" </dev/null`,
}

// checkPreset spares the user a whole profile before they learn that the client is missing.
func checkPreset(name string) error {
	if _, err := exec.LookPath(name); err != nil && presets[name] != "" {
		return report.Errorf("no-agent", "-with %s: there is no %[1]s on PATH: install it, or give the whole command", name)
	}
	return nil
}
