package api

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/services/edgedir/internal/directory"
	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

// lookUp serves /transports/id:{id} and /transports/edge:{key}. A wildcard cannot be part of a path segment.
func (a *api) lookUp(c *call) (reply, error) {
	if strings.HasPrefix(c.r.PathValue("ref"), "edge:") {
		return a.byEdge(c)
	}
	record, err := a.find(c)
	if err != nil {
		return reply{}, err
	}
	return ok(c.line(record.AppendWithLatency(c.out)))
}

// find returns the transport that the path names as id:{id}.
func (a *api) find(c *call) (store.Record, error) {
	text, isID := strings.CutPrefix(c.r.PathValue("ref"), "id:")
	if !isID {
		return store.Record{}, errNoRoute
	}
	id, err := transport.ParseID(text)
	if err != nil {
		return store.Record{}, badRequest(err)
	}
	records, err := a.Directory.Find(c.r.Context(), id)
	if err != nil {
		return store.Record{}, err
	}
	if len(records) == 0 {
		return store.Record{}, errNotFound
	}
	return records[0], nil
}

func (a *api) byEdge(c *call) (reply, error) {
	text, isEdge := strings.CutPrefix(c.r.PathValue("ref"), "edge:")
	if !isEdge {
		return reply{}, errNoRoute
	}
	list, err := a.list(c, text)
	if err != nil {
		return reply{}, err
	}
	return ok(list.JSON)
}

// list returns the transports of the edge whose key is text, or errNotFound if it has none.
func (a *api) list(c *call, text string) (directory.List, error) {
	edge, err := a.parseKey(text)
	if err != nil {
		return directory.List{}, err
	}
	list, err := a.Directory.Edge(c.r.Context(), edge)
	if err == nil && len(list.Records) == 0 {
		err = errNotFound
	}
	return list, err
}

func (a *api) edgeStats(c *call) (reply, error) {
	list, err := a.list(c, c.r.PathValue("key"))
	if err != nil {
		return reply{}, err
	}
	return okJSON(struct {
		Total  int            `json:"total"`
		ByType map[string]int `json:"by_type"`
	}{len(list.Records), directory.CountByType(list.Records)})
}

func (a *api) byEdges(c *call) (reply, error) {
	if err := c.readBody(a.MaxBody); err != nil {
		return reply{}, err
	}
	edges, _, err := parseList(c.in.Bytes(), a.parseKey)
	if err != nil {
		return reply{}, err
	}
	ctx, cancel := context.WithTimeout(c.r.Context(), a.Timeout)
	defer cancel()
	var records []store.Record
	for _, edge := range edges {
		if err := ctx.Err(); err != nil {
			return reply{}, err
		}
		list, err := a.Directory.Edge(ctx, edge)
		if err != nil {
			return reply{}, err
		}
		records = append(records, list.Records...)
	}
	store.SortByID(records)
	records = slices.CompactFunc(records, func(a, b store.Record) bool { return a.ID == b.ID })
	return ok(c.line(transport.AppendArray(c.out, records, (*store.Record).AppendWithLatency)))
}

func (a *api) census(c *call) (*directory.Census, error) {
	ctx, cancel := context.WithTimeout(c.r.Context(), a.Timeout)
	defer cancel()
	census, err := a.Directory.All(ctx)
	if err == nil && c.query("selfTransports") == "hide" {
		census = census.WithoutSelf()
	}
	return census, err
}

func (a *api) all(c *call) (reply, error) {
	census, err := a.census(c)
	if err != nil {
		return reply{}, err
	}
	if len(census.Records) == 0 {
		return reply{}, errNotFound
	}
	return ok(census.ListJSON())
}

func (a *api) allStats(c *call) (reply, error) {
	census, err := a.census(c)
	if err != nil {
		return reply{}, err
	}
	return ok(census.StatsJSON())
}

func (a *api) perKeyStats(c *call) (reply, error) {
	census, err := a.census(c)
	if err != nil {
		return reply{}, err
	}
	return ok(census.PerKeyStatsJSON())
}

func (a *api) health(*call) (reply, error) {
	return okJSON(struct {
		Name    string            `json:"service_name"`
		Build   map[string]string `json:"build_info"`
		Started time.Time         `json:"started_at"`
	}{"transport-discovery", map[string]string{"version": a.build.Version, "commit": a.build.Commit, "date": a.build.Date}, a.started.UTC()})
}
