package bisect

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// A journal remembers each answer, and appends it to a file. The search is a function
// of those answers, so a run that was cut short goes on by starting again.
type journal struct {
	answers map[string]json.RawMessage
	// file is nil if there is no cache folder.
	file *os.File
}

type entry struct {
	Question string
	Answer   json.RawMessage
}

// openJournal reads what earlier runs with the same settings left.
func openJournal(settings any) *journal {
	j := &journal{answers: map[string]json.RawMessage{}}
	cache, err := os.UserCacheDir()
	dir := filepath.Join(cache, "hone", "bisect")
	if err != nil || os.MkdirAll(dir, 0o700) != nil {
		return j
	}
	path := filepath.Join(dir, fmt.Sprintf("%.12x.jsonl", sha256.Sum256(fmt.Appendf(nil, "%#v", settings))))
	text, _ := os.ReadFile(path)
	for line := range bytes.Lines(text) {
		// A line that a crash cut short is measured again.
		if e := (entry{}); json.Unmarshal(line, &e) == nil {
			j.answers[e.Question] = e.Answer
		}
	}
	j.file, _ = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	return j
}

// remember returns the answer to a question, and calls find only if the journal has none.
func remember[T any](j *journal, question string, find func() (T, error)) (answer T, err error) {
	if json.Unmarshal(j.answers[question], &answer) == nil {
		return answer, nil
	}
	if answer, err = find(); err == nil {
		err = j.note(question, answer)
	}
	return answer, err
}

func (j *journal) note(question string, answer any) error {
	encoded, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	j.answers[question] = encoded
	line, err := json.Marshal(entry{question, encoded})
	if err == nil && j.file != nil {
		_, _ = fmt.Fprintf(j.file, "\n%s", line) // a full disk costs only the chance to go on
	}
	return err
}

// close keeps the file only for a run that is to go on, so that one which is repeated measures afresh.
func (j *journal) close(keep bool) {
	if j.file == nil {
		return
	}
	j.file.Close()
	if !keep {
		os.Remove(j.file.Name())
	}
}
