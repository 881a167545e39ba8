package rules

import (
	"github.com/hone/hone/internal/rules/atomiccounter"
	"github.com/hone/hone/internal/rules/avoidsplit"
	"github.com/hone/hone/internal/rules/binaryscalars"
	"github.com/hone/hone/internal/rules/coldescape"
	"github.com/hone/hone/internal/rules/dropconversion"
	"github.com/hone/hone/internal/rules/dropmap"
	"github.com/hone/hone/internal/rules/expandformat"
	"github.com/hone/hone/internal/rules/foldcase"
	"github.com/hone/hone/internal/rules/growbuilder"
	"github.com/hone/hone/internal/rules/guardlog"
	"github.com/hone/hone/internal/rules/hoistregexp"
	"github.com/hone/hone/internal/rules/hoistreplacer"
	"github.com/hone/hone/internal/rules/hoisttable"
	"github.com/hone/hone/internal/rules/inlinemapping"
	"github.com/hone/hone/internal/rules/methodvalue"
	"github.com/hone/hone/internal/rules/movecomputation"
	"github.com/hone/hone/internal/rules/plainmatch"
	"github.com/hone/hone/internal/rules/poolbuffer"
	"github.com/hone/hone/internal/rules/presize"
	"github.com/hone/hone/internal/rules/rangecopy"
	"github.com/hone/hone/internal/rules/returninput"
	"github.com/hone/hone/internal/rules/reusebuffer"
	"github.com/hone/hone/internal/rules/searchset"
	"github.com/hone/hone/internal/rules/slicessort"
	"github.com/hone/hone/internal/rules/smallpower"
	"github.com/hone/hone/internal/rules/stackbuffer"
	"github.com/hone/hone/internal/rules/usebuilder"
	"github.com/hone/hone/internal/rules/writeparts"
)

// All lists the rules, in the order of their documentation.
var All = documented(
	hoistregexp.Rule,
	hoistreplacer.Rule,
	expandformat.Rule,
	avoidsplit.Rule,
	usebuilder.Rule,
	writeparts.Rule,
	growbuilder.Rule,
	dropconversion.Rule,
	foldcase.Rule,
	plainmatch.Rule,
	inlinemapping.Rule,
	returninput.Rule,

	dropmap.Rule,
	presize.Rule,
	hoisttable.Rule,
	movecomputation.Rule,
	guardlog.Rule,
	searchset.Rule,
	reusebuffer.Rule,
	stackbuffer.Rule,
	poolbuffer.Rule,
	coldescape.Rule,
	methodvalue.Rule,
	slicessort.Rule,
	binaryscalars.Rule,
	smallpower.Rule,
	rangecopy.Rule,
	atomiccounter.Rule,
)
