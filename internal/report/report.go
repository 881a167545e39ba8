// Package report holds what hone has to say, as plain data. Every command fills
// in the parts of one [Report] that it has, and package render prints it.
//
// The JSON names are a contract with users' scripts: fields may be added, but
// none is renamed or given a new meaning.
package report

import (
	"context"
	"errors"
	"fmt"
)

// Version is the version of the JSON form.
const Version = 1

// A Report is the whole answer of one command. A nil part is one that the
// command lacks; an empty list is one that it looked for and did not find.
type Report struct {
	Version int    `json:"version"`
	Command string `json:"command,omitempty"`
	// Invocation is the command line that repeats the run, without credentials.
	Invocation []string `json:"invocation,omitempty"`
	// Dir is the working directory, and Root the folder that the paths in diffs start from. Only SARIF needs that.
	Dir, Root string `json:"-"`

	Verdict  *Verdict    `json:"verdict,omitempty"`
	Latency  *Latency    `json:"latency,omitempty"`
	Memory   *Memory     `json:"memory,omitempty"`
	Labels   []LabelCost `json:"labels,omitempty"`
	Findings []Finding   `json:"findings,omitzero"`
	// Setup is the cost of test files and of benchmarks' set-up, shown apart.
	Setup   []Finding `json:"setup,omitempty"`
	Scaling []Scaling `json:"scaling,omitempty"`
	// Flames and Listings are filled in only for the HTML page.
	Flames   []Flame   `json:"flames,omitempty"`
	Listings []Listing `json:"listings,omitempty"`

	// Totals are those of two profiles that were compared. Each finding then has a Shift.
	Totals []Total `json:"totals,omitempty"`

	Changes      []Change      `json:"changes,omitzero"`
	Patch        *Patch        `json:"patch,omitempty"`
	Proof        *Proof        `json:"proof,omitempty"`
	Measurements []Measurement `json:"measurements,omitzero"`

	Slowdowns *Slowdowns `json:"slowdowns,omitempty"`

	Steps   []Step   `json:"steps,omitzero"`
	History *History `json:"history,omitempty"`
	Tuning  *Tuning  `json:"tuning,omitempty"`

	PGO *PGO `json:"pgo,omitempty"`

	// Outputs are the files and folders that the command made.
	Outputs  []Output  `json:"outputs,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`

	Error *Error `json:"error,omitempty"`
}

// An Output is a file or folder that a command made.
type Output struct {
	Kind string `json:"kind"` // such as "recording" or "samples"
	Path string `json:"path"`
}

// A Warning is something that limits how far a result can be trusted.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Warningf returns a warning with a formatted message.
func Warningf(code, format string, args ...any) Warning {
	return Warning{code, fmt.Sprintf(format, args...)}
}

// An Error says why a job could not be done, and what to do about it.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	cause   error
}

// Errorf returns an [*Error]. It wraps the operands of %w, as [fmt.Errorf] does.
func Errorf(code, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: err}
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// AsError gives any error a code.
func AsError(err error) *Error {
	if errors.Is(err, context.Canceled) {
		return &Error{Code: "interrupted", Message: "interrupted"}
	}
	code := "failed"
	if e, ok := errors.AsType[*Error](err); ok {
		code = e.Code
	}
	return &Error{Code: code, Message: err.Error()}
}
