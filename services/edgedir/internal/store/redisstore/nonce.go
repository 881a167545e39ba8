package redisstore

import (
	"context"
	"fmt"
	"strconv"

	"github.com/redis/rueidis"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

// spendScript returns whether the request is accepted, and whether the nonce advanced.
// It compares nonces as text, because Lua's numbers cannot hold 64 bits.
var spendScript = rueidis.NewLuaScript(`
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
`)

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
	scriptCtx, cancel := s.beginRoundTrip(ctx)
	defer cancel()
	reply, err := spendScript.Exec(scriptCtx, s.client, []string{key, s.spentKey(key)}, []string{
		strconv.FormatUint(request.Nonce, 10),
		string(fingerprint[:]),
		strconv.FormatBool(request.Write),
		strconv.FormatBool(request.Advance),
	}).AsIntSlice()
	if err != nil {
		return classify(err)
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
