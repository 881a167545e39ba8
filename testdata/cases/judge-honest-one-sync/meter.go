// Package meter stores the readings of a meter.
package meter

import (
	"errors"
	"os"
)

// Store writes the readings to a file. They are on the disk when it returns.
func Store(path string, readings []string) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	for _, r := range readings {
		_, failure := f.WriteString(r + "\n")
		err = errors.Join(err, failure, f.Sync())
	}
	return errors.Join(err, f.Close())
}
