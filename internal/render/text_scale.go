package render

import (
	"cmp"
	"fmt"
	"path"
	"text/tabwriter"

	"golang.org/x/perf/benchunit"

	"github.com/hone/hone/internal/report"
)

// scaling prints a table with a row for each function and a column for each size.
func (t *text) scaling(s report.Scaling) {
	table := tabwriter.NewWriter(t, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\t", s.Name)
	for _, size := range s.Sizes {
		fmt.Fprintf(table, "\t%d", size)
	}
	fmt.Fprintln(table, "\texponent")
	for _, c := range s.Curves {
		fmt.Fprintf(table, "  %s\t%s", path.Base(cmp.Or(c.Function, "all")), c.Unit)
		for _, value := range c.Values {
			fmt.Fprintf(table, "\t%s", benchunit.Scale(value, benchunit.ClassOf(c.Unit)))
		}
		fmt.Fprintf(table, "\t%.2f [%.2f, %.2f]\n", c.Exponent, c.Low, c.High)
	}
	table.Flush()
	t.line("")
}
