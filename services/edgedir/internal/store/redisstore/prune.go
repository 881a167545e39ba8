package redisstore

import (
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"time"

	"github.com/redis/rueidis"

	"github.com/hone/hone/services/edgedir/internal/transport"
)

// markScript marks each id with the token ARGV[1], for at most ARGV[2] milliseconds.
const markScript = `
for i = 3, #ARGV do
	redis.call('HSET', KEYS[1], ARGV[i], ARGV[1])
end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])
`

// removeScript removes from the set KEYS[2] each id that still bears the token ARGV[1].
const removeScript = `
for i = 2, #ARGV do
	if redis.call('HGET', KEYS[1], ARGV[i]) == ARGV[1] then
		redis.call('HDEL', KEYS[1], ARGV[i])
		redis.call('SREM', KEYS[2], ARGV[i])
	end
end
return 0
`

const markTTL = time.Minute

// prune removes from each set those of its ids that have no entry.
//
// A plain SREM could unlist a transport that was registered again after it was seen to be missing. So the ids are first
// marked, then looked up, and removed only if still marked. A registration writes its entry, then clears the mark, then
// adds the id: whichever way the two interleave, the entry is seen, or the mark is gone, or the id is added afterwards.
func (s *Store) prune(ctx context.Context, sets map[string][]transport.ID) error {
	token := rand.Text()
	if err := s.mark(ctx, sets, token); err != nil {
		return err
	}
	missing, err := s.withoutEntries(ctx, sets)
	if err != nil {
		return err
	}
	return s.removeMarked(ctx, missing, token)
}

func (s *Store) mark(ctx context.Context, sets map[string][]transport.ID, token string) error {
	var commands rueidis.Commands
	for set, ids := range sets {
		commands = s.appendScript(commands, markScript, []string{s.pruneKey(set)}, ids, token, strconv.FormatInt(markTTL.Milliseconds(), 10))
	}
	_, err := s.do(ctx, commands...)
	return err
}

func (s *Store) withoutEntries(ctx context.Context, sets map[string][]transport.ID) (map[string][]transport.ID, error) {
	type membership struct {
		set string
		id  transport.ID
	}
	var memberships []membership
	var keys []string
	for set, ids := range sets {
		for _, id := range ids {
			memberships = append(memberships, membership{set, id})
			keys = append(keys, s.transportKey(id))
		}
	}
	values, err := s.getAll(ctx, keys)
	if err != nil {
		return nil, err
	}
	missing := map[string][]transport.ID{}
	for i, m := range memberships {
		if values[i] == "" {
			missing[m.set] = append(missing[m.set], m.id)
		}
	}
	return missing, nil
}

func (s *Store) removeMarked(ctx context.Context, sets map[string][]transport.ID, token string) error {
	var commands rueidis.Commands
	for set, ids := range sets {
		commands = s.appendScript(commands, removeScript, []string{s.pruneKey(set), set}, ids, token)
	}
	_, err := s.do(ctx, commands...)
	return err
}

// appendScript runs a script on batches of ids, which follow the leading arguments.
func (s *Store) appendScript(commands rueidis.Commands, script string, keys []string, ids []transport.ID, leading ...string) rueidis.Commands {
	for batch := range slices.Chunk(ids, maxArguments) {
		command := s.client.B().Eval().Script(script).Numkeys(int64(len(keys))).Key(keys...).Arg(leading...)
		for _, id := range batch {
			command = command.Arg(id.String())
		}
		commands = append(commands, command.Build())
	}
	return commands
}
