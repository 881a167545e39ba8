package redisstore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/redis/rueidis"

	"github.com/hone/hone/services/edgedir/internal/store"
)

var errHung = fmt.Errorf("%w: Redis has stopped answering", store.ErrUnavailable)

// keysPerNode is enough keys for some to fall on each node of a cluster.
const keysPerNode = 16

// Ping implements store.Store. It writes, because a Redis that is full or read-only refuses nothing else.
func (s *Store) Ping(ctx context.Context) error {
	commands := make(rueidis.Commands, keysPerNode*len(s.client.Nodes()))
	for i := range commands {
		commands[i] = s.client.B().Set().Key(s.prefix + "ready:" + strconv.Itoa(i)).Value("").Px(time.Millisecond).Build()
	}
	_, err := s.do(ctx, commands...)
	return err
}

// probe reads a key, because PING also succeeds on a cluster that is down.
func (s *Store) probe() rueidis.Completed {
	return s.client.B().Exists().Key(s.indexKey()).Build().ToPipe()
}

// do sends commands in one round trip on the shared connection, and fails if any of them does.
func (s *Store) do(ctx context.Context, commands ...rueidis.Completed) (results []rueidis.RedisResult, err error) {
	if len(commands) == 0 {
		return nil, nil
	}
	for i := range commands {
		commands[i] = commands[i].ToPipe()
	}
	err = s.roundTrip(ctx, func(ctx context.Context) error {
		results = s.client.DoMulti(ctx, commands...)
		for i := range results {
			if err := results[i].Error(); err != nil && !rueidis.IsRedisNil(err) {
				return err
			}
		}
		return nil
	})
	return results, err
}

// roundTrip runs send under the timeout. Once Redis has let that pass, requests fail at once until it answers again,
// rather than pile up to wait for it.
func (s *Store) roundTrip(ctx context.Context, send func(context.Context) error) error {
	if s.hung.Load() {
		return errHung
	}
	s.roundTrips.Add(1)
	bounded, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	err := send(bounded)
	if err == nil {
		return nil
	}
	if isTimeout(err) && ctx.Err() == nil && s.hung.CompareAndSwap(false, true) {
		go s.awaitAnswer()
	}
	return classify(err)
}

// awaitAnswer ends with any outcome but a timeout, which includes the store being closed.
func (s *Store) awaitAnswer() {
	defer s.hung.Store(false)
	for silent := true; silent; {
		ctx, cancel := context.WithTimeout(context.Background(), s.timeout)
		silent = isTimeout(s.client.Do(ctx, s.probe()).Error())
		cancel()
	}
}

func isTimeout(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded)
}

// classify marks as unavailable every failure that waiting can mend: all but a key that holds something else.
func classify(err error) error {
	if reply, ok := rueidis.IsRedisErr(err); ok && strings.HasPrefix(reply.Error(), "WRONGTYPE") {
		return fmt.Errorf("redis: %w", err)
	}
	return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
}
