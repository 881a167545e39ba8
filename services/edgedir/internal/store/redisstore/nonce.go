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
var spendScript = fmt.Sprintf(`
local advance, witness, refuse, most = '%d', '%d', '%d', %d
local nonce, spent, early = KEYS[1], KEYS[2], KEYS[3]
local signed, fingerprint, use, first, leap = unpack(ARGV)
local current = redis.call('GET', nonce)
if not current then
	current = first
	redis.call('SET', nonce, first)
end
if signed ~= current then
	local later = #signed > #current or #signed == #current and signed > current
	if later and redis.call('SADD', early, fingerprint) == 1 and redis.call('SCARD', early) >= most then
		redis.call('INCRBY', nonce, leap)
		redis.call('DEL', spent, early)
		return {0, 1}
	end
	return {0, 0}
end
local replayed = use ~= witness and
	(use == refuse or redis.call('SISMEMBER', spent, fingerprint) + redis.call('SISMEMBER', early, fingerprint) > 0)
if not replayed and use ~= advance then
	redis.call('SADD', spent, fingerprint)
	if redis.call('SCARD', spent) < most then
		return {1, 0}
	end
end
redis.call('INCR', nonce)
redis.call('DEL', spent)
return {replayed and 0 or 1, 1}
`, store.Advance, store.Witness, store.Refuse, store.MaxSpent)

var spendScriptSHA = fmt.Sprintf("%x", sha1.Sum([]byte(spendScript)))

// Nonce implements store.Store.
func (s *Store) Nonce(ctx context.Context, key transport.Key, first uint64) (uint64, error) {
	value, err := s.get(ctx, s.nonceKey(key))
	if err == nil && value == "" && first != 0 {
		value, err = s.claim(ctx, s.nonceKey(key), strconv.FormatUint(first, 10))
	}
	if err != nil || value == "" {
		return 0, err
	}
	nonce, err := strconv.ParseUint(value, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", s.nonceKey(key), err)
	}
	return nonce, nil
}

// Spend implements store.Store.
func (s *Store) Spend(ctx context.Context, request store.Request) error {
	key := s.nonceKey(request.Signer)
	reply, err := s.runSpendScript(ctx, []string{key, s.spentKey(key), s.earlyKey(key)}, []string{
		strconv.FormatUint(request.Nonce, 10),
		string(request.Fingerprint[:]),
		strconv.Itoa(int(request.Use)),
		strconv.FormatUint(request.First, 10),
		strconv.FormatUint(store.Leap(), 10),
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
		reply, err = s.client.Do(ctx, s.client.B().Evalsha().Sha1(spendScriptSHA).Numkeys(int64(len(keys))).Key(keys...).Arg(args...).Build()).AsIntSlice()
		return err
	})
	if err == nil || isTimeout(err) {
		return reply, err
	}
	// A restart makes Redis forget the script, and leaves dead connections in the pool.
	// Should the script have run after all, running it again can only refuse the request.
	results, err := s.do(ctx, s.client.B().Eval().Script(spendScript).Numkeys(int64(len(keys))).Key(keys...).Arg(args...).Build())
	if err != nil {
		return nil, err
	}
	return results[0].AsIntSlice()
}
