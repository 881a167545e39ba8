package trace

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hone/hone/services/sipload/internal/engine"
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/sip"
	"github.com/hone/hone/services/sipload/internal/template"
)

// Kind is one of the trace files.
type Kind int

// The trace files.
const (
	Stat Kind = iota
	Counts
	Messages
	ShortMessages
	Errors
	ErrorCodes
	Screens
	RTT
	Logs
	NumKinds
)

var suffixes = [NumKinds]string{
	Stat: ".csv", Counts: "counts.csv", Messages: "messages.log", ShortMessages: "shortmessages.log",
	Errors: "errors.log", ErrorCodes: "error_codes.csv", Screens: "screen.log", RTT: "rtt.csv", Logs: "logs.log",
}

// Setting says whether and where one file is written.
type Setting struct {
	On, Append bool
	Path       string
}

// Config describes the trace files of a run.
type Config struct {
	Files [NumKinds]Setting
	// Prefix begins the name of a file that has no Path.
	Prefix    string
	Delimiter string
	// Transport is the name in a Via header.
	Transport string
	// RatePeriod is the time to which the TargetRate column refers.
	RatePeriod time.Duration
	// PeriodicRanges makes the repartition columns count each period alone.
	PeriodicRanges bool
}

// Files are the trace files of a run. The methods that record events are safe from any
// goroutine, and do nothing for a file that is off.
type Files struct {
	cfg      Config
	scenario *scenario.Scenario
	files    [NumKinds]*File
	start    time.Time
	previous *engine.Snapshot

	mu    sync.Mutex
	codes []byte // unexpected since the last row
}

// Open creates the files that are on. Like SIPp, it leaves the error log until there is an error.
func Open(cfg Config, sc *scenario.Scenario) (*Files, error) {
	t := &Files{cfg: cfg, scenario: sc, start: time.Now()}
	headers := [NumKinds]string{
		Errors: "The following events occurred:\n",
		RTT:    strings.Join([]string{"Date_ms", "response_time_ms", "rtd_no\n"}, cfg.Delimiter),
	}
	for kind := range NumKinds {
		s := cfg.Files[kind]
		if !s.On && kind != Screens { // which a signal may ask for
			continue
		}
		if s.Path == "" {
			s.Path = cfg.Prefix + suffixes[kind]
		}
		t.files[kind] = NewFile(s.Path, headers[kind], s.Append)
		if !s.On || kind == Errors {
			continue
		}
		if err := t.files[kind].Open(); err != nil {
			return nil, errors.Join(err, t.Close())
		}
	}
	return t, nil
}

// On reports whether a file was asked for.
func (t *Files) On(kind Kind) bool { return t.cfg.Files[kind].On }

// Flush writes out what is buffered, for those who follow a file. Close reports any error.
func (t *Files) Flush() {
	for _, f := range t.files {
		_ = f.Flush()
	}
}

// Close closes the files, and reports any that could not be written.
func (t *Files) Close() error {
	var errs []error
	for _, f := range t.files {
		errs = append(errs, f.Close())
	}
	return errors.Join(errs...)
}

// Message records a SIP message.
func (t *Files) Message(m engine.Traffic) {
	t.files[Messages].Add(func(entry []byte) []byte {
		format := "\n%s message received [%d] bytes :\n\n%s\n"
		if m.Sent {
			format = "\n%s message sent (%d bytes):\n\n%s\n"
		}
		entry = append(entry, "----------------------------------------------- "...)
		return fmt.Appendf(m.At.AppendFormat(entry, "2006-01-02 15:04:05.000000"), format, t.cfg.Transport, len(m.Data), m.Data)
	})
	t.files[ShortMessages].Add(func(entry []byte) []byte {
		parsed, err := sip.Parse(m.Data)
		if err != nil {
			return entry
		}
		defer parsed.Release()
		direction := 'R'
		if m.Sent {
			direction = 'S'
		}
		return fmt.Appendf(template.AppendStamp(entry, m.At), "\t%c\t%s\tCSeq:%s\t%s\n",
			direction, parsed.CallID(), parsed.Header(sip.CSeq), parsed.StartLine())
	})
}

// Warning records what went wrong, and the message at fault if there is one.
func (t *Files) Warning(text string, message []byte) {
	t.files[Errors].Add(func(entry []byte) []byte {
		entry = fmt.Appendf(template.AppendStamp(entry, time.Now()), ": %s\n", text)
		if message != nil {
			entry = fmt.Appendf(entry, "%s\n", message)
		}
		return entry
	})
}

// Log records the text of a <log> action.
func (t *Files) Log(text string) { t.files[Logs].Printf("%s\n", text) }

// Screens records the screens.
func (t *Files) Screens(text string) { t.files[Screens].Printf("%s", text) }

// ResponseTime records one reading of a timer.
func (t *Files) ResponseTime(timer string, d time.Duration) {
	t.files[RTT].Printf("%.3f%[2]s%.3f%[2]s%[4]s\n", time.Since(t.start).Seconds()*1000, t.cfg.Delimiter, d.Seconds()*1000, timer)
}

// UnexpectedCode records a status code for the next row of the error codes.
func (t *Files) UnexpectedCode(code int) {
	if !t.On(ErrorCodes) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.codes = append(strconv.AppendInt(t.codes, int64(code), 10), ',')
}
