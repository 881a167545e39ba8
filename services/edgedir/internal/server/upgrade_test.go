package server_test

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/store"
)

// TestOpensWhatTheFirstReleaseStored loads every key that release 03de10d left in Redis, and expects its answers.
func TestOpensWhatTheFirstReleaseStored(t *testing.T) {
	t.Parallel()
	date := store.Date(time.Now())
	read := func(name string) string {
		return strings.ReplaceAll(string(edgetest.Must(os.ReadFile("testdata/03de10d."+name))), "DATE", date)
	}
	redis, quoted := edgetest.StartRedis(t), regexp.MustCompile(`"(\\.|[^"\\])*"`)
	for line := range strings.Lines(read("redis")) {
		var command []string
		for _, word := range quoted.FindAllString(line, -1) {
			command = append(command, edgetest.Must(strconv.Unquote(word)))
		}
		redis.Do(command...)
	}
	in := start(t, "-redis", redis.URL())

	// Whether a transport is on depends on the clock, and that release worked out a day's share from the count of heartbeats.
	unsteady := regexp.MustCompile(`"on":\w+,"type"|"\d+\.\d\d"`)
	for line := range strings.Lines(read("answers")) {
		path, want, _ := strings.Cut(line, " ")
		edgetest.Equal(t, path, unsteady.ReplaceAllString(string(in.get(path).Body), ""), unsteady.ReplaceAllString(want, ""))
	}
	expect(t, in.get("/uptimes/transports?v=v2"), 200, `"daily":{"`+date+`":"0.35"}`)
	list, _ := mirrored(t, redis, 1)
	edgetest.Equal(t, "the mirror lists a transport", strings.Contains(list, bc.Entry.ID.String()), true)
	in.refusesToDelete(sign(0, 0, "")) // that release had answered it with 404
}
