package gocmd

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// An Escape is a value that the compiler put on the heap.
type Escape struct {
	File string // absolute
	Line int
	What string // the variable or expression, as the compiler prints it
	// Flow is the way from the value to the heap.
	Flow []EscapeStep
}

// An EscapeStep is one move of an escaping value.
type EscapeStep struct {
	File string
	Line int
	Expr string
	How  string // the compiler's word for the move, such as "address-of" or "call parameter"
}

// Escapes compiles the packages and returns what escapes in them. It keeps the
// compiler's log in dir, which must be new: a build that the cache answers writes no log.
func (g Go) Escapes(ctx context.Context, dir string, packages ...string) ([]Escape, error) {
	// Unlike go build, this links nothing when a package is a program.
	args := []string{"-export", "-f={{/**/}}", "-pgo=off"}
	for _, pkg := range packages {
		args = append(args, "-gcflags="+pkg+"='-json=0,"+dir+"'")
	}
	if _, err := g.Output(ctx, "list", append(args, packages...)...); err != nil {
		return nil, err
	}
	var escapes []Escape
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		log, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		found, err := parseEscapes(log)
		escapes = append(escapes, found...)
		return err
	})
	return escapes, err
}

// logRange is a range in the form of the Language Server Protocol, but with lines from 1.
type logRange struct{ Start struct{ Line int } }

// logEntry is either the header of a log, which has only File, or a diagnostic.
type logEntry struct {
	File               string
	Code, Message      string
	Range              logRange
	RelatedInformation []struct {
		Message  string
		Location struct {
			URI   string
			Range logRange
		}
	}
}

func parseEscapes(log []byte) ([]Escape, error) {
	var escapes []Escape
	var file string
	for dec := json.NewDecoder(bytes.NewReader(log)); dec.More(); {
		var entry logEntry
		if err := dec.Decode(&entry); err != nil {
			return nil, fmt.Errorf("reading the compiler's log: %w", err)
		}
		if entry.File != "" {
			file = filepath.FromSlash(entry.File)
		}
		what, ok := strings.CutSuffix(entry.Message, " escapes to heap")
		if !ok || entry.Code != "escape" && entry.Code != "escapes" {
			continue
		}
		escape := Escape{File: file, Line: entry.Range.Start.Line, What: what}
		for _, related := range entry.RelatedInformation {
			if step, ok := parseStep(related.Message); ok {
				step.File, step.Line = filepath.Join(filepath.Dir(file), filepath.Base(related.Location.URI)), related.Location.Range.Start.Line
				escape.Flow = append(escape.Flow, step)
			}
		}
		escapes = append(escapes, escape)
	}
	return escapes, nil
}

// parseStep reads "escflow:      from &s (address-of)".
func parseStep(message string) (EscapeStep, bool) {
	text, ok := strings.CutPrefix(strings.TrimSpace(strings.TrimPrefix(message, "escflow:")), "from ")
	open := strings.LastIndex(text, " (")
	if !ok || open < 0 {
		return EscapeStep{}, false
	}
	return EscapeStep{Expr: text[:open], How: strings.TrimSuffix(text[open+len(" ("):], ")")}, true
}
