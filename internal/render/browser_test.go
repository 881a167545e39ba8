package render

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

const patience = 3 * time.Minute

// A browser is one tab of a headless Chromium that can reach no host.
type browser struct {
	ctx context.Context
	mu  sync.Mutex
	// faults are the console's messages, the exceptions, and the requests for anything but the page.
	faults []string
}

func startBrowser(t testing.TB) *browser {
	if testing.Short() {
		t.Skip("it runs Chromium")
	}
	path, err := exec.LookPath("chromium")
	needPeer(t, "chromium", err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	b := new(browser)
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	b.ctx, stop = chromedp.NewContext(ctx, chromedp.WithListener(b.hear))
	t.Cleanup(stop)
	if err := chromedp.Do(b.ctx, chromedp.Navigate("about:blank")); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *browser) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, fmt.Sprintf("exception: %+v", e.ExceptionDetails.Exception))
	case *runtime.EventConsoleAPICalled:
		b.faults = append(b.faults, fmt.Sprint("console.", e.Type))
	case *cdplog.EventEntryAdded:
		b.faults = append(b.faults, "log: "+e.Entry.Text)
	case *network.EventRequestWillBeSent:
		if url := e.Request.URL; !strings.HasSuffix(url, "/"+pageName) && !strings.HasPrefix(url, "data:") {
			b.faults = append(b.faults, "request: "+url)
		}
	}
}

func (b *browser) takeFaults() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	faults := b.faults
	b.faults = nil
	return faults
}

const pageName = "report.html"

// A visit is one test's time on a page.
type visit struct {
	testing.TB
	ctx context.Context
}

// open shows a page. The test fails if the browser has heard any fault by its end.
func (b *browser) open(t testing.TB, page string) visit {
	path := filepath.Join(t.TempDir(), pageName)
	if err := os.WriteFile(path, []byte(page), 0o666); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	t.Cleanup(func() {
		cancel()
		if faults := b.takeFaults(); faults != nil {
			t.Errorf("the browser reports %q", faults)
		}
	})
	v := visit{t, ctx}
	v.emulate(1280, "light")
	v.do(chromedp.Navigate(FileURL(path)))
	return v
}

func (v visit) do(steps ...chromedp.Action[chromedp.Void]) {
	v.Helper()
	if err := chromedp.Do(v.ctx, steps...); err != nil {
		v.Fatal(err)
	}
}

func (v visit) emulate(width int64, scheme string) {
	v.Helper()
	v.do(chromedp.EmulateViewport(width, 800), chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		_, err := cdp.Call(ctx, t, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		return err
	}))
}

func (v visit) eval(expression string) string {
	v.Helper()
	text, err := chromedp.Run(v.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		v.Fatalf("%s: %v", expression, err)
	}
	return text
}

// expect waits until an expression has a value.
func (v visit) expect(expression, want string) {
	v.Helper()
	for deadline := time.Now().Add(patience / 2); ; time.Sleep(20 * time.Millisecond) {
		if got := v.eval(expression); got == want {
			return
		} else if time.Now().After(deadline) {
			v.Fatalf("%s is %q, want %q", expression, got, want)
		}
	}
}

// expectTexts waits until the elements of a selector have these texts, joined by commas.
func (v visit) expectTexts(selector, want string) {
	v.Helper()
	v.expect(fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.textContent)", selector), want)
}

// click presses the mouse on the first element of a selector that has a text.
func (v visit) click(selector, text string) {
	v.Helper()
	at, err := chromedp.Run(v.ctx, chromedp.Evaluate[[]float64](fmt.Sprintf(`{
		const e = [...document.querySelectorAll(%q)].find(e => e.textContent === %q);
		e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect();
		[box.x + box.width/2, box.y + box.height/2]
	}`, selector, text)))
	if err != nil {
		v.Fatalf("%s %q: %v", selector, text, err)
	}
	v.do(chromedp.MouseClickXY(at[0], at[1]))
}

// screenshot saves the whole page, under go test -artifacts.
func (v visit) screenshot(name string) {
	if flag.Lookup("test.artifacts").Value.String() != "true" {
		return
	}
	png, err := chromedp.Run(v.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(v.ArtifactDir(), name+".png"), png, 0o666)
	}
	if err != nil {
		v.Fatal(err)
	}
}
