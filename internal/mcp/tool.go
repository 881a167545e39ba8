package mcp

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hone/hone/internal/job"
	"github.com/hone/hone/internal/report"
)

type object = map[string]any

// toolOf describes a command as a tool, whose arguments are its options.
func toolOf(cmd *job.Command) *sdk.Tool {
	list := func(description string) object {
		return object{"type": "array", "items": object{"type": "string"}, "description": description}
	}
	properties := object{
		"dir":     object{"type": "string", "description": "the folder to work in, from which relative paths start (default: where the server was started)"},
		"targets": list("what follows the flags on the command line, such as [\"./...\"]"),
	}
	if cmd.Program {
		properties["args"] = list("run the main package among the targets with these arguments, as after --")
	}
	job.New(cmd).Options.VisitAll(func(f *flag.Flag) {
		_, usage := flag.UnquoteUsage(f)
		properties[f.Name] = object{"type": typeOf(f), "description": usage}
	})
	return &sdk.Tool{
		Name:        strings.ReplaceAll(cmd.Name, " ", "_"),
		Description: fmt.Sprintf("hone %s: %s. Each -flag below is an argument of that name.\n\n%s", cmd.Name, cmd.Summary, strings.TrimSpace(cmd.Doc)),
		InputSchema: object{"type": "object", "properties": properties, "additionalProperties": false},
	}
}

func typeOf(f *flag.Flag) string {
	if getter, ok := f.Value.(flag.Getter); ok {
		switch getter.Get().(type) {
		case bool:
			return "boolean"
		case int:
			return "integer"
		case float64:
			return "number"
		}
	}
	return "string"
}

// setArguments gives a job the arguments of a call.
func setArguments(j *job.Job, raw json.RawMessage) error {
	var arguments object
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&arguments); err != nil && len(raw) > 0 {
		return report.Errorf("usage", "the arguments are not a JSON object: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		// Some clients spell out every default.
		if f := j.Options.Lookup(name); arguments[name] == nil || f != nil && fmt.Sprint(arguments[name]) == f.DefValue {
			continue
		}
		values, err := texts(arguments[name])
		if err == nil {
			err = setArgument(j, name, values)
		}
		if err != nil {
			return report.Errorf("usage", "%s: %v", name, err)
		}
	}
	return nil
}

func setArgument(j *job.Job, name string, values []string) error {
	switch {
	case name == "dir" && len(values) == 1:
		j.Dir = values[0]
	case name == "dir":
		return fmt.Errorf("want one folder, not %d", len(values))
	case name == "targets":
		j.Targets = values
	case name == "args" && j.Command.Program:
		j.Args = values
	case j.Options.Lookup(name) == nil:
		return fmt.Errorf("%s has no such argument", j.Command.Name)
	case name == "header":
		for _, value := range values {
			_ = j.Options.Set(name, value) // the job checks it, so that no error quotes a secret
		}
	default:
		return j.Options.Set(name, strings.Join(values, ","))
	}
	return nil
}

// texts spells a JSON value, or each of a list of them, as a command line would.
func texts(value any) ([]string, error) {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	all := []string{}
	for _, item := range list {
		switch item.(type) {
		case string, bool, json.Number:
			all = append(all, fmt.Sprint(item))
		default:
			return nil, fmt.Errorf("want text, a number, true or false, or a list of those")
		}
	}
	return all, nil
}
