package daemon

import (
	"flag"
	"fmt"
	"strings"
)

const envPrefix = "TCPWATCH_"

// SetFromEnvironment sets each of the daemon's flags that has a variable, such as TCPWATCH_MAX_LOOPS for -maxLoops.
// The command line is to be parsed afterwards, and so wins. Other variables are left alone: Kubernetes makes up some.
func (c *Config) SetFromEnvironment(environ []string) error {
	fold := func(name string) string { return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name)) }
	names := map[string]string{}
	c.flags.VisitAll(func(f *flag.Flag) { names[fold(f.Name)] = f.Name })
	for _, variable := range environ {
		key, value, _ := strings.Cut(variable, "=")
		if rest, ours := strings.CutPrefix(key, envPrefix); ours && names[fold(rest)] != "" {
			if err := c.flags.Set(names[fold(rest)], value); err != nil {
				return fmt.Errorf("%s: %q is no value for -%s (see -help)", key, value, names[fold(rest)])
			}
		}
	}
	return nil
}
