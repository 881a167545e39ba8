package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hone/hone/internal/render"
	"github.com/hone/hone/internal/report"
)

const (
	// maxResult is the size in which a result must fit, with room for the protocol's own fields. Clients cut longer ones blindly.
	maxResult = 23_000
	// maxText is the part of that which the text may take.
	maxText = 4_000

	reportURI = "hone://report/"
	jsonType  = "application/json"
	// keptReports is how many whole reports can still be fetched.
	keptReports = 64
)

// result turns a report into a tool's result. A failed gate is an answer, and not an error.
func (s *server) result(r *report.Report) (*sdk.CallToolResult, error) {
	whole, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	if r.Error != nil {
		render.Error(&text, r.Error)
	}
	if err := render.Write(&text, "text", r); err != nil {
		return nil, err
	}
	summary := &sdk.TextContent{Text: cutText(text.String(), maxText)}
	result := &sdk.CallToolResult{IsError: r.Error != nil, StructuredContent: json.RawMessage(whole), Content: []sdk.Content{summary}}
	if fits(result) {
		return result, nil
	}

	uri := s.reports.add(whole)
	result.Content = append(result.Content, &sdk.ResourceLink{URI: uri, Name: "the whole report", MIMEType: jsonType})
	var tree object
	if err := json.Unmarshal(whole, &tree); err != nil {
		return nil, err
	}
	for items, length := 16, 8_000; !fits(result); items, length = max(items*2/3, 1), length/2 {
		cut := cutTree(tree, items, length).(object)
		warnings, _ := cut["warnings"].([]any)
		cut["warnings"] = append(warnings, report.Warningf("shortened", "long lists and texts were cut to fit, so apply no diff from here: the resource %s has the whole report", uri))
		result.StructuredContent, summary.Text = cut, cutText(summary.Text, length)
	}
	return result, nil
}

func fits(result *sdk.CallToolResult) bool {
	encoded, _ := json.Marshal(result) // it holds only what was JSON before
	return len(encoded) <= maxResult
}

// cutText keeps both ends of a text, as a report begins with its answer and ends with the next step.
func cutText(text string, length int) string {
	if len(text) <= max(length, 100) {
		return text
	}
	return strings.ToValidUTF8(text[:length/2]+"\n[… cut …]\n"+text[len(text)-length/2:], "")
}

// cutTree returns decoded JSON with its lists and texts shortened. Lists are in order of weight, so their start is kept.
func cutTree(value any, items, length int) any {
	switch value := value.(type) {
	case string:
		return cutText(value, length)
	case []any:
		cut := make([]any, min(len(value), items))
		for i := range cut {
			cut[i] = cutTree(value[i], items, length)
		}
		return cut
	case object:
		cut := object{}
		for key, field := range value {
			cut[key] = cutTree(field, items, length)
		}
		return cut
	}
	return value
}

// An archive keeps the latest reports that were cut, to be fetched whole.
type archive struct {
	mu      sync.Mutex
	reports [][]byte // nil where one was let go
}

func (a *archive) add(whole []byte) (uri string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.reports = append(a.reports, whole); len(a.reports) > keptReports {
		a.reports[len(a.reports)-keptReports-1] = nil
	}
	return fmt.Sprint(reportURI, len(a.reports))
}

func (a *archive) read(_ context.Context, request *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	uri := request.Params.URI
	number, _ := strconv.Atoi(strings.TrimPrefix(uri, reportURI))
	if number < 1 || number > len(a.reports) || a.reports[number-1] == nil {
		return nil, sdk.ResourceNotFoundError(uri)
	}
	return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: uri, MIMEType: jsonType, Text: string(a.reports[number-1])}}}, nil
}
