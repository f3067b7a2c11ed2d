// Package browser tests the timeline page in a headless Chromium and, with -firefox, some of it in Firefox.
//
// The tests speak the DevTools protocol over a pipe, and WebDriver BiDi over a WebSocket.
// They use a dozen calls of each, and a driver would compile bindings for all of them.
package browser

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// patience bounds one exchange with the browser. Only a hang should reach it.
const patience = 2 * time.Minute

var errNoBrowser = errors.New("none of chromium, chromium-browser and google-chrome is on the PATH")

type params map[string]any

// message is a reply if it has an ID, and otherwise an event.
type message struct {
	ID     int
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *struct{ Message string }
}

// chromium is the one browser of the suite. It serves one test at a time.
type chromium struct {
	process           *exec.Cmd
	dir               string
	commands, replies *os.File
	reader            *bufio.Reader
	lastID            int
	events            []message
}

var (
	running     *chromium
	startShared = sync.OnceValue(func() (err error) {
		running, err = startChromium()
		return err
	})
)

func TestMain(m *testing.M) {
	m.Run()
	if running != nil {
		running.stop()
	}
	if runningFirefox != nil {
		runningFirefox.stop()
	}
}

func sharedBrowser(t *testing.T) *chromium {
	t.Helper()
	switch err := startShared(); {
	case errors.Is(err, errNoBrowser) && os.Getenv("CI") == "":
		t.Skip(err)
	case err != nil:
		t.Fatal(err)
	}
	return running
}

func findChromium() (string, error) {
	// Chrome comes first, since Ubuntu's AppArmor denies a sandbox to a Chromium that it did not package.
	for _, name := range []string{"google-chrome", "chromium", "chromium-browser"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errNoBrowser
}

func startChromium() (*chromium, error) {
	path, err := findChromium()
	if err != nil {
		return nil, err
	}
	c := &chromium{}
	if c.dir, err = os.MkdirTemp("", "chromium"); err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(c.dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	in, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, out, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c.commands = commands
	c.replies = replies
	c.reader = bufio.NewReader(replies)

	c.process = exec.Command(path, "--headless", "--remote-debugging-pipe", "--user-data-dir="+c.dir,
		"--disable-gpu", "--disable-dev-shm-usage", "--disable-smooth-scrolling", "--force-color-profile=srgb", "--no-first-run",
		"--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND")
	if os.Geteuid() == 0 {
		c.process.Args = append(c.process.Args, "--no-sandbox") // Chromium has no sandbox for root.
	}
	c.process.ExtraFiles = []*os.File{in, out}
	c.process.Stderr = log
	err = c.process.Start()
	in.Close()
	out.Close()
	if err != nil {
		return nil, err
	}
	if _, err := c.call("", "Browser.getVersion", nil); err != nil {
		output, _ := os.ReadFile(log.Name())
		c.stop()
		return nil, fmt.Errorf("starting %s: %w\n%s", path, err, output)
	}
	return c, nil
}

// stop closes the pipe, which ends the browser. So does a test binary that dies.
func (c *chromium) stop() {
	c.commands.Close()
	defer time.AfterFunc(patience, func() { _ = c.process.Process.Kill() }).Stop()
	_ = c.process.Wait()
	os.RemoveAll(c.dir)
}

func (c *chromium) call(session, method string, p params) (json.RawMessage, error) {
	c.lastID++
	request := params{"id": c.lastID, "method": method}
	if p != nil {
		request["params"] = p
	}
	if session != "" {
		request["sessionId"] = session
	}
	encoded, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	if _, err := c.commands.Write(append(encoded, 0)); err != nil {
		return nil, err
	}
	reply, err := c.readUntil(func(m message) bool { return m.ID == c.lastID })
	if err == nil && reply.Error != nil {
		err = errors.New(reply.Error.Message)
	}
	return reply.Result, err
}

// readUntil keeps the events that it passes.
func (c *chromium) readUntil(done func(message) bool) (message, error) {
	if err := c.replies.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return message{}, err
	}
	for {
		var m message
		encoded, err := c.reader.ReadBytes(0)
		if err == nil {
			err = json.Unmarshal(encoded[:len(encoded)-1], &m)
		}
		if m.Method != "" {
			c.events = append(c.events, m)
		}
		if err != nil || done(m) {
			return m, err
		}
	}
}
