package variant

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/report"
)

// A Commit is one commit of the repository that holds a variant.
type Commit struct {
	report.Commit
	Parents []string
	// Files are the paths of the files in which it differs from its first parent.
	Files []string
}

// History returns the commits that lead from good to bad by first parents, oldest first. It starts
// with good or, if that is not on the way, with the last commit on the way that good has too.
func (v *Variant) History(ctx context.Context, good, bad string) ([]Commit, error) {
	repo, err := openRepository(ctx, v.Dir(), v.Env())
	if err != nil {
		return nil, err
	}
	first, err := repo.resolveBase(ctx, good)
	if err != nil {
		return nil, err
	}
	last, err := repo.resolve(ctx, bad)
	if err != nil {
		return nil, err
	}
	if _, err := repo.mergeBase(ctx, first, last); err != nil {
		return nil, err
	}
	commits, err := v.Branch(ctx, last, first)
	switch {
	case err != nil || commits != nil:
		return commits, err
	case first == last:
		return nil, report.Errorf("usage", "%s and %s are the same commit: -good must name an older one", good, bad)
	case repo.shallow(ctx):
		return nil, report.Errorf("shallow-clone", "this shallow clone has no way from %s to %s: fetch it with git fetch --unshallow", good, bad)
	}
	return nil, report.Errorf("usage", "no commits lead from %s to %s: -good must name the older one, even if it is the slower", good, bad)
}

// Branch returns the first-parent line of commits that tip has and none of the others
// has, oldest first, after the commit that it starts from. It is nil if there is no such line.
func (v *Variant) Branch(ctx context.Context, tip string, others ...string) ([]Commit, error) {
	repo, err := openRepository(ctx, v.Dir(), v.Env())
	if err != nil {
		return nil, err
	}
	commits, err := repo.log(ctx, append([]string{tip, "--not"}, others...)...)
	if err != nil || len(commits) == 0 || len(commits[0].Parents) == 0 {
		return nil, err
	}
	start, err := repo.log(ctx, "-1", commits[0].Parents[0])
	return append(start, commits...), err
}

func (r repository) log(ctx context.Context, revisions ...string) ([]Commit, error) {
	args := []string{"log", "--first-parent", "-m", "--reverse", "--no-show-signature", "--encoding=UTF-8", "--no-renames", "--name-only", "-z", "--format=%x00%H %P%x00%s"}
	out, err := r.git(ctx, append(append(args, revisions...), "--")...)
	// A commit is an empty field, its hashes and its subject. Its files follow, after a line end.
	var commits []Commit
	for fields := strings.Split(string(out), "\x00"); len(fields) > 3; {
		hashes := strings.Fields(fields[1])
		c := Commit{Commit: report.Commit{Hash: hashes[0], Subject: fields[2]}, Parents: hashes[1:]}
		for fields = fields[3:]; fields[0] != ""; fields = fields[1:] {
			c.Files = append(c.Files, filepath.Join(r.root, strings.TrimPrefix(fields[0], "\n")))
		}
		commits = append(commits, c)
	}
	return commits, err
}

// Trailers returns the values of the trailers with a key, in the commits that HEAD has and v's revision lacks.
func (v *Variant) Trailers(ctx context.Context, key string) ([]string, error) {
	if v.revision == nil {
		return nil, nil
	}
	format := "--format=%(trailers:key=" + key + ",valueonly,unfold)"
	out, err := v.revision.repo.git(ctx, "log", "--no-show-signature", "--encoding=UTF-8", format, v.revision.commit+"..HEAD", "--")
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' || r == '\r' }), err
}
