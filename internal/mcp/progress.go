package mcp

import (
	"context"
	"fmt"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hone/hone/internal/report"
)

const (
	// leastPause is the time between two notifications of steps.
	leastPause = 500 * time.Millisecond
	// heartbeat repeats the last one during a long step, since clients give up on a silent call.
	heartbeat = 10 * time.Second
)

// notify returns what tells the client of a call's progress until ctx ends, or nil if the client did not ask.
func notify(ctx context.Context, request *sdk.CallToolRequest) report.Progress {
	token := request.Params.GetProgressToken()
	if token == nil {
		return nil
	}
	var (
		mu   sync.Mutex
		news = sdk.ProgressNotificationParams{ProgressToken: token, Message: "starting"}
		sent time.Time
	)
	send := func(message string, pause time.Duration) {
		mu.Lock()
		defer mu.Unlock()
		if message != "" {
			news.Message = message
		}
		if time.Since(sent) >= pause && ctx.Err() == nil {
			// The protocol wants a number that only grows, and a job's total is not known.
			news.Progress, sent = news.Progress+1, time.Now()
			_ = request.Session.NotifyProgress(ctx, new(news)) // a client that has gone also ends ctx
		}
	}
	send("", 0)
	go func() {
		for tick := time.Tick(heartbeat / 2); ctx.Err() == nil; <-tick {
			send("", heartbeat)
		}
	}()
	return func(e report.Event) {
		switch {
		case e.Lasting:
			send(e.Text, 0)
		case e.Total > 0:
			send(fmt.Sprintf("%s (%d of %d done)", e.Text, e.Done, e.Total), leastPause)
		default:
			send(e.Text, leastPause)
		}
	}
}
