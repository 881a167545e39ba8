package mirror

import (
	"context"
	"fmt"
	"strings"

	"github.com/hone/hone/services/edgedir/internal/transport"
)

// The table names the one key that its items are signed with. It holds the private half only of a key that an instance made up.
const (
	givenPrefix  = "public:"
	madeUpPrefix = "private:"
)

// Prepare implements Sink: it finds out which key the table's instances sign with, and fails if this one lacks it.
// The first instance decides, except that a key that an operator gave replaces one that was made up.
func (d *DHT) Prepare(ctx context.Context) error {
	proposal, err := d.proposal()
	if err != nil {
		return err
	}
	agreed, err := d.table.ClaimSigner(ctx, proposal)
	if err != nil || agreed == proposal {
		return err
	}
	private, madeUp := strings.CutPrefix(agreed, madeUpPrefix)
	switch {
	case !madeUp:
		return fmt.Errorf("this Redis is mirrored under the key %s: give that one to -mirror-key, or change keys with DEL transport-discovery:mirror:key",
			strings.TrimPrefix(agreed, givenPrefix))
	case d.given:
		return d.table.SetSigner(ctx, proposal)
	}
	d.signer, err = transport.ParseSigner(private)
	return err
}

func (d *DHT) proposal() (_ string, err error) {
	if d.given {
		return givenPrefix + d.signer.Key().String(), nil
	}
	if d.signer == nil {
		if d.signer, err = transport.GenerateSigner(); err != nil {
			return "", err
		}
	}
	return madeUpPrefix + d.signer.PrivateHex(), nil
}
