package job

import (
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/report"
)

// suggestPattern adds the way out to an error from a package pattern that was meant otherwise.
func (j *Job) suggestPattern(err error) error {
	if err == nil || report.AsError(err).Code != "load" {
		return err
	}
	for _, arg := range j.Targets {
		info, statErr := os.Stat(j.Path(strings.TrimSuffix(arg, "/...")))
		if statErr == nil && info.IsDir() && !build.IsLocalImport(arg) && !filepath.IsAbs(arg) && strings.Contains(err.Error(), arg) {
			return fmt.Errorf("%w\nfor the folder %s, write ./%[2]s", err, arg)
		}
	}
	if patterns := j.packages(); len(patterns) == 1 && strings.Contains(err.Error(), "no Go files in ") {
		return fmt.Errorf("%w\nfor the packages below it, write %s/... instead", err, strings.TrimSuffix(patterns[0], "/"))
	}
	return err
}
