package redisstore

import (
	"context"
	"crypto/sha1"
	"fmt"
	"strconv"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

// spendScript returns whether the request is accepted, and whether the nonce advanced.
// It compares nonces as text, because Lua's numbers cannot hold 64 bits.
var spendScript = `
local nonce, spent = KEYS[1], KEYS[2]
local fingerprint, write, advance = ARGV[2], ARGV[3] == 'true', ARGV[4] == 'true'
if (redis.call('GET', nonce) or '0') ~= ARGV[1] then
	return {0, 0}
end
local replayed = write and redis.call('SISMEMBER', spent, fingerprint) == 1
if not (replayed or advance) then
	redis.call('SADD', spent, fingerprint)
	if redis.call('SCARD', spent) < ` + strconv.Itoa(store.MaxSpent) + ` then
		return {1, 0}
	end
end
redis.call('INCR', nonce)
redis.call('DEL', spent)
return {replayed and 0 or 1, 1}
`

var spendScriptSHA = fmt.Sprintf("%x", sha1.Sum([]byte(spendScript)))

// Nonce implements store.Store.
func (s *Store) Nonce(ctx context.Context, key transport.Key) (uint64, error) {
	values, err := s.getAll(ctx, []string{s.nonceKey(key)})
	if err != nil || values[0] == "" {
		return 0, err
	}
	nonce, err := strconv.ParseUint(values[0], 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", s.nonceKey(key), err)
	}
	return nonce, nil
}

// Spend implements store.Store.
func (s *Store) Spend(ctx context.Context, request store.Request) error {
	key, fingerprint := s.nonceKey(request.Signer), request.Fingerprint()
	reply, err := s.runSpendScript(ctx, []string{key, s.spentKey(key)}, []string{
		strconv.FormatUint(request.Nonce, 10),
		string(fingerprint[:]),
		strconv.FormatBool(request.Write),
		strconv.FormatBool(request.Advance),
	})
	if err != nil {
		return err
	}
	accepted, advanced := reply[0] == 1, reply[1] == 1
	if advanced && request.Nonce == 0 {
		// Nothing here reads this set, so a request whose nonce is spent does not fail for it.
		_, _ = s.do(ctx, s.client.B().Sadd().Key(s.nonceHoldersKey()).Member(request.Signer.String()).Build())
	}
	if !accepted {
		return store.ErrNonce
	}
	return nil
}

// runSpendScript is all that a cached signed read asks of Redis. It uses a pooled connection from the caller's goroutine,
// which spares the two hand-overs of the shared one.
func (s *Store) runSpendScript(ctx context.Context, keys, args []string) ([]int64, error) {
	var reply []int64
	err := s.roundTrip(ctx, func(ctx context.Context) (err error) {
		reply, err = s.client.Do(ctx, s.client.B().Evalsha().Sha1(spendScriptSHA).Numkeys(2).Key(keys...).Arg(args...).Build()).AsIntSlice()
		return err
	})
	if err == nil || isTimeout(err) {
		return reply, err
	}
	// A restart makes Redis forget the script, and leaves dead connections in the pool.
	// Should the script have run after all, running it again can only refuse the request.
	results, err := s.do(ctx, s.client.B().Eval().Script(spendScript).Numkeys(2).Key(keys...).Arg(args...).Build())
	if err != nil {
		return nil, err
	}
	return results[0].AsIntSlice()
}
