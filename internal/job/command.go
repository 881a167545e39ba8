package job

import (
	"context"
	"flag"

	"github.com/hone/hone/internal/report"
)

// Commands lists what hone can be asked, in the order that help shows.
var Commands = []*Command{
	diagnoseCommand,

	fixCommand,

	proveCommand,

	checkCommand,

	bisectCommand,

	compareCommand,

	scaleCommand,

	tuneCommand,

	vetCommand,

	recordCommand,

	pgoBuildCommand, pgoCheckCommand, pgoRebaseCommand, pgoMeasureCommand,
}

// A Command is one kind of job.
type Command struct {
	Name    string // such as "fix" or "pgo build"
	Usage   string // what follows the name
	Summary string // one line
	Doc     string
	// SARIF says that the report has lines to annotate, and Program that the command takes "-- ARGS".
	SARIF, Program bool
	// define declares the command's own options, and returns what to do once they are set.
	define func(*flag.FlagSet) work
}

// work is what a command does. It returns as [Job.Run] does.
type work func(context.Context, *Job) (*report.Report, error)

func usageErrorf(format string, args ...any) error { return report.Errorf("usage", format, args...) }
