package main

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// browserPatience is how long a browser is watched for failure. One that was not yet running does not exit.
const browserPatience = 2 * time.Second

func startBrowser(url string) error {
	args := browserCommand()
	cmd := exec.Command(args[0], append(args[1:], url)...)
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		return err
	case <-time.After(browserPatience):
		return nil
	}
}

func browserCommand() []string {
	chosen := os.Getenv("BROWSER")
	if _, err := exec.LookPath(chosen); err == nil {
		return []string{chosen} // a path, which may have spaces
	}
	switch words := strings.Fields(chosen); {
	case len(words) > 0:
		return words
	case runtime.GOOS == "darwin":
		return []string{"open"}
	case runtime.GOOS == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	}
	return []string{"xdg-open"}
}
