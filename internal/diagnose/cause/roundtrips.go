package cause

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

var roundTrips = &Cause{
	Name:     report.RoundTrips,
	Patterns: []*cost.Pattern{request, reply},
	Claim:    claimRequests,
	Settle: func(c *Claim) bool {
		return c.Stakes[0].Waits.Wait.IsPause() || c.saw(request) || c.saw(netRead, bufferedNetRead) && c.saw(netWrite, flush)
	},
	Describe: describeRequests,
}

var request = &cost.Pattern{
	Depth: 8, Wait: cost.ForReply,
	Names: `net/http.(*Client).* net/http.(*Transport).RoundTrip database/sql.(*DB).* database/sql.(*Tx).* database/sql.(*Stmt).* database/sql.(*Conn).*
			net/rpc.(*Client).Call net.Dial* net.(*Dialer).Dial* net.(*Resolver).Lookup* google.golang.org/grpc.(*ClientConn).Invoke
			github.com/redis/go-redis/* github.com/go-redis/redis* github.com/redis/rueidis.(*mux).Do* github.com/redis/rueidis.(*pipe).Do* github.com/redis/rueidis.(*clusterClient).Do*
			github.com/valkey-io/valkey-go.(*pipe).Do* github.com/gomodule/redigo/redis.(*conn).Do* github.com/jackc/pgx/v5.(*Conn).*
			github.com/bradfitz/gomemcache/memcache.(*Client).* github.com/twmb/franz-go/pkg/kgo.(*Client).ProduceSync go.mongodb.org/mongo-driver/*`,
	Summary: "%s makes a request and waits for the reply", Advice: "Ask for more in each request, send independent requests together, or cache the replies.",
}

var reply = &cost.Pattern{Wait: cost.ForReply,
	Summary: "%s waits for data from the network", Advice: "If that is a reply, send several requests before reading their replies, or ask for more in each."}

// claimRequests claims a wait for each item. Only a batch form of the call shows a sleep or a receive to be a request.
func claimRequests(c Chain) (syntax.Claim, bool) {
	loop, claim, ok := itemLoop(c)
	if ok && c.Waits.Wait.IsPause() {
		batch := batchForm(c.Stack[:loop.Depth+1])
		claim.Key += " " + batch
		claim.Summary = fmt.Sprintf("%s waits for a reply for %s", loop.Call, loop.Each)
		claim.Advice = fmt.Sprintf("Gather the items first, and make one call of %s.", batch)
		return claim, batch != ""
	}
	claim.Summary = fmt.Sprintf("%s waits for a reply over the network for %s", loop.Call, loop.Each)
	claim.Advice = "Ask for all the items at once: a batch command, a pipeline, or one query with IN. Where the protocol has none, send the requests without waiting, and read the replies on another goroutine."
	return claim, ok
}

func describeRequests(f *Finding) {
	describeCalls(f)
	// All of a program's requests tend to pass through a few wrappers, so go on to where the callers differ.
	const maxWrappers = 4
	callers := f.main.CallersOf(f.at.Func)
	for i := 0; i < maxWrappers && f.group.Claim == nil && len(callers) == 1 && callers[nil] == 0; i++ {
		wrapper := callers.Heaviest()[0]
		if callers = f.main.CallersOf(wrapper); !wrapper.Own || wrapper.Test || callers[nil] > 0 {
			break
		}
		f.Callers = f.finder.Callers(callers)
	}
}

// batchForm returns a method that does for many items what one of the stack's calls does for one, as GetMany does for Get, or "".
func batchForm(stack syntax.Stack) string {
	for _, f := range stack {
		_, call := f.Call()
		if call == nil || f.ReceiverOf(call) == nil {
			continue
		}
		single, receiver := f.CalleeOf(call), f.ReceiverOf(call)
		for _, method := range typeutil.IntuitiveMethodSet(f.Info.TypeOf(receiver), nil) {
			if batch := method.Obj().(*types.Func); takesMany(batch, single) && !callsByName(f.Lookup(batch), single.Name()) {
				return syntax.Text(receiver) + "." + batch.Name()
			}
		}
	}
	return ""
}

// takesMany reports whether a method is named after another, and takes a slice where that takes one item.
func takesMany(batch, single *types.Func) bool {
	if batch.Name() == single.Name() || !strings.Contains(strings.ToLower(batch.Name()), strings.ToLower(single.Name())) {
		return false
	}
	for param := range batch.Signature().Params().Variables() {
		items, ok := syntax.Underlying(param.Type()).(*types.Slice)
		takes := func(t types.Type) bool {
			return slices.ContainsFunc(slices.Collect(single.Signature().Params().Variables()), func(v *types.Var) bool { return types.Identical(v.Type(), t) })
		}
		if ok && takes(items.Elem()) && !takes(param.Type()) {
			return true
		}
	}
	return false
}

// callsByName reports whether fn, which is nil if its source is not at hand, calls something of that name.
func callsByName(fn *syntax.Func, name string) bool {
	if fn == nil {
		return false
	}
	for _, call := range syntax.Within[*ast.CallExpr](fn.Cursor) {
		if source.CalledName(call) == name {
			return true
		}
	}
	return false
}
