package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

var errNoFolder = errors.New("no folder")

// disk is the folder that outlasts the process, or "" for none. The file "keys" has a line for each key that has had a
// nonce, and each signature that the store is owed is the name of an empty file. Nothing is rewritten, so a crash
// damages nothing, and instances can share a folder.
type disk string

const (
	keysFile = "keys"
	owedName = "owed %s %d %x" // signer, nonce and fingerprint
)

func (d disk) load() (keys []transport.Key, owed []store.Request, err error) {
	if d == "" {
		return nil, nil, nil
	}
	files, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	for _, file := range files {
		if request, ok := parseOwed(file.Name()); ok {
			owed = append(owed, request)
		}
		if file.Name() == keysFile && err == nil {
			keys, err = d.loadKeys()
		}
	}
	return keys, owed, err
}

func (d disk) loadKeys() (keys []transport.Key, err error) {
	text, err := os.ReadFile(filepath.Join(string(d), keysFile))
	for word := range strings.FieldsSeq(string(text)) {
		if key, err := transport.ParseKey(word); err == nil { // else its write failed, and its nonce did not start at 0
			keys = append(keys, key)
		}
	}
	return keys, err
}

func (d disk) addKey(key transport.Key) error {
	file, err := d.open(keysFile)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n" + key.String()) // the line break comes first, to end a torn line
	return errors.Join(err, file.Close())
}

// syncKeys makes the keys outlast a loss of power. They outlast a crash of the process as soon as they are written.
func (d disk) syncKeys() error {
	file, err := d.open(keysFile)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (d disk) addOwed(request store.Request) error {
	file, err := d.open(formatOwed(request))
	if err != nil {
		return err
	}
	return file.Close()
}

func (d disk) removeOwed(request store.Request) {
	if d != "" {
		_ = os.Remove(filepath.Join(string(d), formatOwed(request))) // if it stays, the store is only told again
	}
}

func (d disk) open(name string) (*os.File, error) {
	if d == "" {
		return nil, errNoFolder
	}
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(string(d), name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

func formatOwed(r store.Request) string {
	return strings.ReplaceAll(fmt.Sprintf(owedName, r.Signer, r.Nonce, r.Fingerprint), " ", "-")
}

func parseOwed(name string) (r store.Request, ok bool) {
	var signer string
	var fingerprint []byte
	_, err := fmt.Sscanf(strings.ReplaceAll(name, "-", " "), owedName, &signer, &r.Nonce, &fingerprint)
	if err != nil || len(fingerprint) != len(r.Fingerprint) {
		return r, false
	}
	r.Fingerprint, r.Use = store.Fingerprint(fingerprint), store.Witness
	r.Signer, err = transport.ParseKey(signer)
	return r, err == nil
}
