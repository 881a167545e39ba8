package variant

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
)

// ForkPoint returns the commit at which HEAD parted from v's revision, abbreviated. It is "" if
// that revision is an ancestor of HEAD, or if git cannot tell.
func (v *Variant) ForkPoint(ctx context.Context) string {
	if v.revision == nil {
		return ""
	}
	base, err := v.revision.repo.mergeBase(ctx, v.revision.commit, "HEAD")
	if err != nil || base == v.revision.commit {
		return ""
	}
	const abbreviated = 12
	return base[:abbreviated]
}

// resolveBase is resolve, but reads A...B as git diff does: the merge base, with HEAD for a side that is left out.
func (r repository) resolveBase(ctx context.Context, rev string) (string, error) {
	if a, b, ok := strings.Cut(rev, "..."); ok {
		return r.mergeBase(ctx, cmp.Or(a, "HEAD"), cmp.Or(b, "HEAD"))
	}
	return r.resolve(ctx, rev)
}

func (r repository) mergeBase(ctx context.Context, a, b string) (string, error) {
	args := []string{"merge-base"}
	for _, rev := range []string{a, b} {
		commit, err := r.resolve(ctx, rev)
		if err != nil {
			return "", err
		}
		args = append(args, commit)
	}
	out, err := r.git(ctx, args...)
	if _, ok := errors.AsType[*gocmd.Failure](err); !ok {
		return string(bytes.TrimSpace(out)), err
	}
	if r.shallow(ctx) {
		return "", report.Errorf("shallow-clone",
			"the merge base of %s and %s is not in this shallow clone: fetch it with git fetch --unshallow, or check out with fetch-depth: 0", a, b)
	}
	return "", report.Errorf("unknown-revision", "%s and %s have no commit in common: name one revision, without the dots", a, b)
}
