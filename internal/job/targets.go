package job

import (
	"context"
	"encoding/base64"
	"errors"
	"flag"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/workload"
)

// targetsDoc is the part of a command's help that explains its targets.
const targetsDoc = `
A TARGET is one of these; the default is the package in the current folder:

	./pkg/...                    packages: their benchmarks, or else their tests
	./cmd/server -- ARGS         a main package, run with those arguments
	cpu.pprof heap.pprof         profiles of any kind; - is standard input
	trace.out stacks.txt         an execution trace, or a dump of goroutines
	localhost:6060               a live net/http/pprof server, or several instances
	DIR                          a recording made by 'hone record'
	-pyroscope URL -service X    a fleet, through Grafana Pyroscope; or -parca URL

Packages named beside a profile or a URL are not run: they say which source is yours.
`

// targetFlags are the flags of the commands that take profiles from targets.
type targetFlags struct {
	selection *workload.Selection
	options   record.Options

	trace               bool
	user, bearer, parca string
	headers             []string
}

func newTargetFlags(flags *flag.FlagSet) *targetFlags {
	t := &targetFlags{selection: selectionFlags(flags)}
	o := &t.options
	flags.Func("seconds", "profile for `n` seconds (default 30 for a URL, 0.5 for each benchmark, all of a program's run)", func(text string) (err error) {
		o.Duration, err = parseSpan(text)
		return err
	})
	flags.StringVar(&o.Load, "load", "", "run the shell `command` as the load on a URL or a program")
	flags.BoolVar(&o.GC, "gc", false, "make a live service collect garbage before each heap profile")
	flags.BoolVar(&t.trace, "trace", true, "take an execution trace, to see where the workload waits and why requests are slow")
	flags.Func("label", "use only the samples with the pprof label `key=value`; may be repeated", func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		if !ok || key == "" {
			return errors.New("want KEY=VALUE")
		}
		if o.Labels == nil {
			o.Labels = map[string][]string{}
		}
		o.Labels[key] = append(o.Labels[key], value)
		return nil
	})

	// These are checked later, as the flag package would quote a bad value in its error.
	flags.StringVar(&t.user, "user", "", "send `name:password` as Basic credentials, or read them from @file")
	flags.StringVar(&t.bearer, "bearer", "", "send `token` as a Bearer credential, or read it from @file")
	flags.Func("header", "send the header `'Name: value'`, or read it from @file; may be repeated", func(text string) error {
		t.headers = append(t.headers, text)
		return nil
	})
	flags.StringVar(&o.Access.CAFile, "cacert", "", "trust the certificate authorities in `file`")
	flags.StringVar(&o.Access.CertFile, "cert", "", "present the client certificate in `file`")
	flags.StringVar(&o.Access.KeyFile, "key", "", "read the client certificate's key from `file`")
	flags.BoolVar(&o.Access.Insecure, "insecure", false, "accept any TLS certificate")

	flags.StringVar(&o.Fleet.URL, "pyroscope", "", "read profiles from the Pyroscope server at `url`")
	flags.StringVar(&t.parca, "parca", "", "read profiles from the Parca server at `url`")
	flags.StringVar(&o.Fleet.Service, "service", "", "with -pyroscope or -parca: the service's `name`, or a {label=\"value\"} selector")
	flags.Func("since", "with -pyroscope or -parca: how far back to read, as a `duration` (default 1h)", func(text string) (err error) {
		o.Fleet.Since, err = parseSpan(text)
		return err
	})
	return t
}

// take records the job's targets, as the work tree builds them.
func (t *targetFlags) take(ctx context.Context, j *Job) (*record.Recording, error) {
	targets, options, err := t.parse(j)
	if err != nil {
		return nil, err
	}
	return record.Take(ctx, j.tree, targets, options)
}

// parse returns the arguments for [record.Take].
func (t *targetFlags) parse(j *Job) ([]record.Target, record.Options, error) {
	options, err := t.recordOptions(j)
	if err != nil {
		return nil, options, err
	}
	targets, err := record.ParseTargets(j.Dir, j.Targets)
	return targets, options, err
}

func (t *targetFlags) recordOptions(j *Job) (options record.Options, err error) {
	options = t.options
	options.Selection, options.NoTrace = *t.selection, !t.trace
	options.Args, options.Stdin, options.Progress = j.Args, j.Stdin, j.Progress
	if t.parca != "" && options.Fleet.URL != "" {
		return options, usageErrorf("give -pyroscope or -parca, not both")
	} else if t.parca != "" {
		options.Fleet.URL, options.Fleet.Parca = t.parca, true
	}
	if fleet := options.Fleet; fleet.URL == "" && (fleet.Service != "" || fleet.Since != 0) {
		return options, usageErrorf("-service and -since need -pyroscope URL or -parca URL")
	}
	for _, file := range []*string{&options.Dir, &options.Access.CAFile, &options.Access.CertFile, &options.Access.KeyFile} {
		*file = j.Path(*file)
	}
	options.Access.Header, err = t.header(j)
	return options, err
}

var headerLine = regexp.MustCompile(`^([\w!#$%&'*+.^|~-]+):\s*([^\x00-\x1f\x7f]*)$`)

func (t *targetFlags) header(j *Job) (http.Header, error) {
	values := append([]string{t.user, t.bearer}, t.headers...)
	for i, value := range values {
		if file, ok := strings.CutPrefix(value, "@"); ok {
			data, err := os.ReadFile(j.Path(file))
			if err != nil {
				return nil, usageErrorf("cannot read a credential from its @file: %v", errors.Unwrap(err))
			}
			values[i] = strings.TrimSpace(string(record.PlainText(data)))
		}
	}
	user, bearer, lines := values[0], values[1], values[2:]
	switch {
	case user != "" && bearer != "":
		return nil, usageErrorf("give -user or -bearer, not both")
	case user != "" && !strings.Contains(user, ":"):
		return nil, usageErrorf("-user takes name:password")
	case user != "":
		lines = append(lines, "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte(user)))
	case bearer != "":
		lines = append(lines, "Authorization: Bearer "+strings.TrimPrefix(bearer, "Bearer "))
	}
	header := http.Header{}
	for _, line := range lines {
		m := headerLine.FindStringSubmatch(strings.TrimSpace(line))
		if m == nil {
			return nil, usageErrorf("-header takes 'Name: value', and a header or a token must be one line")
		}
		header.Add(m[1], m[2])
	}
	return header, nil
}
