package rules

import (
	"embed"
	"fmt"
	"strings"

	"github.com/hone/hone/internal/rules/rule"
)

const overview = `hone fix rewrites only code that a profile shows to be hot, and only where a rule's preconditions
hold. Where one fails, the finding says which. No rule changes behavior, adds unsafe or a
dependency, or changes an exported API, and each keeps to the Go version of its file.

The preconditions are checked through the packages of your module, under every build tag. A
dependency, a function value, and a function that another tag replaces are taken to do anything.

The flag -rules takes a list of the rules to use, or of those to leave out:

	hone fix -rules hoist-regexp,expand-format
	hone fix -rules -avoid-split

A comment keeps every rule away from its line, from the statement or function below it, or, above
the package clause, from the file:

	//hone:ignore and, if you like, the reason`

// Help returns the documentation of all the rules as plain text.
func Help() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\nThe rules:\n\n", overview)
	for _, r := range All {
		fmt.Fprintf(&text, "\t%-18s %s\n", r.Name, r.Title())
	}
	for _, r := range All {
		fmt.Fprintf(&text, "\n# %s\n\n%s\n", r.Name, r.Doc)
	}
	return text.String()
}

//go:embed */doc.go
var docs embed.FS

// documented gives each rule the package comment of its folder, from the second paragraph on.
func documented(rules ...*rule.Rule) []*rule.Rule {
	for _, r := range rules {
		source, _ := docs.ReadFile(strings.ReplaceAll(r.Name, "-", "") + "/doc.go") // TestDocs sees that there is one
		comment, _, _ := strings.Cut(strings.NewReplacer("\r", "", "\n// ", "\n", "\n//", "\n").Replace(string(source)), "\npackage ")
		_, r.Doc, _ = strings.Cut(comment, "\n\n")
	}
	return rules
}
