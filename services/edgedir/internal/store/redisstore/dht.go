package redisstore

import (
	"context"

	"github.com/redis/rueidis"

	"github.com/hone/hone/services/edgedir/internal/transport"
)

// ItemHead returns the first n bytes of a DHT item, or "" if there is none.
func (s *Store) ItemHead(ctx context.Context, target transport.Digest, n int) (string, error) {
	results, err := s.do(ctx, s.client.B().Getrange().Key(dhtKey(target)).Start(0).End(int64(n-1)).Build())
	if err != nil {
		return "", err
	}
	return text(results[0].ToString()), nil
}

// PutItem stores a DHT item for good. It keeps item, which the caller must not change.
func (s *Store) PutItem(ctx context.Context, target transport.Digest, item []byte) error {
	_, err := s.do(ctx, s.client.B().Set().Key(dhtKey(target)).Value(rueidis.BinaryString(item)).Build())
	return err
}

// DeleteItem removes a DHT item, and reports whether there was one.
func (s *Store) DeleteItem(ctx context.Context, target transport.Digest) (bool, error) {
	results, err := s.do(ctx, s.client.B().Del().Key(dhtKey(target)).Build())
	if err != nil {
		return false, err
	}
	return results[0].AsBool()
}

// ClaimSigner names the key that signs the items, unless one is named already. It returns the name that stands.
func (s *Store) ClaimSigner(ctx context.Context, name string) (string, error) {
	return s.claim(ctx, s.signerKey(), name)
}

// SetSigner names the key that signs the items.
func (s *Store) SetSigner(ctx context.Context, name string) error {
	_, err := s.do(ctx, s.client.B().Set().Key(s.signerKey()).Value(name).Build())
	return err
}
