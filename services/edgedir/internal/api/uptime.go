package api

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/services/edgedir/internal/directory"
	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

// onlineWindow is how recent a transport's heartbeat must be for it to be on.
const onlineWindow = 5 * time.Minute

// uptimeReport describes the answer of one of the two uptime routes.
type uptimeReport struct {
	kind                      store.Kind
	subjectField, detailField string
	includes                  func(*store.Uptime) bool
	isOn                      func(u *store.Uptime, at time.Time) bool
}

func (a *api) visorUptimes(c *call) (reply, error) {
	visors, err := parseFilter(c.query("visors"), a.parseKey)
	if err != nil {
		return reply{}, err
	}
	census, err := a.census(c)
	if err != nil {
		return reply{}, err
	}
	return a.uptimes(c, uptimeReport{
		kind: store.Visors, subjectField: "pk", detailField: "version",
		includes: func(u *store.Uptime) bool { return visors.passes(u.Subject) },
		isOn: func(u *store.Uptime, _ time.Time) bool {
			key, _ := transport.ParseKey(u.Subject) // what is not a key has no transports
			byType := census.ByEdge()[key]
			return byType[transport.STCPR]+byType[transport.SUDPH] >= 2
		},
	})
}

func (a *api) transportUptimes(c *call) (reply, error) {
	ids, err := parseFilter(c.query("tp"), transport.ParseID)
	if err != nil {
		return reply{}, err
	}
	ofVisors, err := a.transportsOfVisors(c)
	if err != nil {
		return reply{}, err
	}
	typ := c.query("type")
	return a.uptimes(c, uptimeReport{
		kind: store.Transports, subjectField: "id", detailField: "type",
		includes: func(u *store.Uptime) bool {
			_, detail := u.Latest()
			return ids.passes(u.Subject) && ofVisors.passes(u.Subject) && (typ == "" || typ == detail)
		},
		isOn: func(u *store.Uptime, at time.Time) bool {
			seen, _ := u.Latest()
			return at.Sub(seen) <= onlineWindow
		},
	})
}

// transportsOfVisors turns a filter of visors into one of their live transports. A heartbeat does not record the edges.
func (a *api) transportsOfVisors(c *call) (filter, error) {
	visors, err := parseFilter(c.query("visors"), a.parseKey)
	if visors == nil {
		return nil, err
	}
	census, err := a.census(c)
	if err != nil {
		return nil, err
	}
	ids := filter{}
	for i := range census.Records {
		if r := &census.Records[i]; visors[r.Edges[0].String()] || visors[r.Edges[1].String()] {
			ids[r.ID.String()] = true
		}
	}
	return ids, nil
}

// filter is a set of subjects. The nil filter passes all.
type filter map[string]bool

func (f filter) passes(subject string) bool { return f == nil || f[subject] }

func parseFilter[T fmt.Stringer](list string, parse func(string) (T, error)) (filter, error) {
	if list == "" {
		return nil, nil
	}
	f := filter{}
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ';' || r == ',' }) {
		value, err := parse(item)
		if err != nil {
			return nil, badRequest(err)
		}
		f[value.String()] = true
	}
	return f, nil
}

func (a *api) uptimes(c *call, report uptimeReport) (reply, error) {
	ctx, cancel := context.WithTimeout(c.r.Context(), a.Timeout)
	defer cancel()
	uptimes, err := a.Directory.Uptimes(ctx, report.kind)
	if err != nil {
		return reply{}, err
	}
	version := c.query("v")
	return reply{status: http.StatusOK, stream: func(w io.Writer) { report.write(w, uptimes, version) }}, nil
}

// write sends the report a row at a time: with timelines it runs to tens of megabytes.
func (r *uptimeReport) write(w io.Writer, uptimes *directory.Uptimes, version string) {
	dates := store.Dates(uptimes.At)
	b, rows := append(make([]byte, 0, 2*flushAt), '['), 0
	for i := range uptimes.Rows {
		u := &uptimes.Rows[i]
		if !r.includes(u) {
			continue
		}
		if rows++; rows > 1 {
			b = append(b, ',')
		}
		b = r.appendSummary(append(b, '{'), u, uptimes.At)
		if version == "v2" || version == "v3" {
			b = appendDays(append(b, `,"daily":`...), u, &dates, appendPercentage)
		}
		if version == "v3" {
			b = appendDays(append(b, `,"timeline":`...), u, &dates, appendTimeline)
		}
		if b = append(b, '}'); len(b) >= flushAt {
			if _, err := w.Write(b); err != nil {
				return
			}
			b = b[:0]
		}
	}
	_, _ = w.Write(append(b, "]\n"...)) // it fails only if the client has gone
}

const flushAt = 16 << 10

func (r *uptimeReport) appendSummary(b []byte, u *store.Uptime, at time.Time) []byte {
	_, detail := u.Latest()
	b = transport.AppendString(append(transport.AppendString(b, r.subjectField), ':'), u.Subject)
	b = strconv.AppendBool(append(b, `,"on":`...), r.isOn(u, at))
	return transport.AppendString(append(transport.AppendString(append(b, ','), r.detailField), ':'), detail)
}

// appendDays appends an object with a string for each date that has heartbeats, oldest first.
func appendDays(b []byte, u *store.Uptime, dates *[store.Days]string, appendDay func([]byte, *store.Day) []byte) []byte {
	b = append(b, '{')
	for i := store.Days - 1; i >= 0; i-- {
		if u.Days[i].Count == 0 {
			continue
		}
		if b[len(b)-1] != '{' {
			b = append(b, ',')
		}
		b = append(appendDay(append(transport.AppendString(b, dates[i]), `:"`...), &u.Days[i]), '"')
	}
	return append(b, '}')
}

// appendPercentage goes by time. The count of heartbeats is whatever a visor cares to make it.
func appendPercentage(b []byte, day *store.Day) []byte {
	return strconv.AppendFloat(b, 100*float64(day.Timeline.Seen())/store.Slots, 'f', 2, 64)
}

func appendTimeline(b []byte, day *store.Day) []byte {
	for slot := range store.Slots {
		mark := byte(' ')
		if day.Timeline.Has(slot) {
			mark = '.'
		}
		b = append(b, mark)
	}
	return b
}
