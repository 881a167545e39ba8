package scenario

import (
	"errors"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/services/sipload/internal/media"
	"github.com/hone/hone/services/sipload/internal/template"
)

// Stop is <exec int_cmd>.
type Stop uint8

// The internal commands.
const (
	StopCall Stop = iota
	StopGracefully
	StopNow
)

// Play is <exec> with play_pcap_audio, play_pcap_video, play_pcap_image or rtp_stream.
type Play struct {
	Medium media.Medium
	Clip   media.Clip
}

// PauseStream is <exec rtp_stream="pause">, or "resume" if false.
type PauseStream bool

// PlayDigits is <exec play_dtmf>.
type PlayDigits struct {
	Digits *template.Template
	Length time.Duration
}

func (l *loader) exec(e *element) Action {
	l.refuse(e, "command", "verify", "rtp_echo")
	if name, ok := e.attr("int_cmd"); ok {
		if _, ok := stops[name]; !ok {
			l.failAttr(e, "int_cmd", "want stop_call, stop_gracefully or stop_now")
		}
		return stops[name]
	}
	l.UsesMedia = true
	switch {
	case e.has("rtp_stream"):
		return l.stream(e)
	case e.has("play_dtmf"):
		return l.digits(e)
	}
	for medium := range media.NumMedia {
		if name := "play_pcap_" + medium.String(); e.has(name) {
			file := l.constant(e, name)
			clip, err := media.LoadCapture(l.locate(file))
			if standIn := l.standIns[file]; standIn != nil && errors.Is(err, fs.ErrNotExist) {
				clip, err = standIn, nil
			}
			if err != nil {
				l.failAttr(e, name, err)
			}
			return Play{medium, clip}
		}
	}
	l.fail(e.line, "<exec> needs int_cmd, rtp_stream, play_dtmf, play_pcap_audio, play_pcap_video or play_pcap_image")
	return nil
}

// stream reads rtp_stream="file,loops,payload,codec", of which only the file is required.
func (l *loader) stream(e *element) Action {
	args := append(strings.Split(l.constant(e, "rtp_stream"), ","), "", "", "")
	switch args[0] {
	case "pause", "resume":
		return PauseStream(args[0] == "pause")
	case "apattern", "vpattern", "pauseapattern", "pausevpattern", "resumeapattern", "resumevpattern":
		l.failAttr(e, "rtp_stream", args[0]+" is not supported")
	}
	loops, payload := l.argument(e, "rtp_stream", args[1], 1), l.argument(e, "rtp_stream", args[2], l.Payload)
	clip, err := media.LoadStream(l.locate(args[0]), loops, payload, args[3])
	if err != nil {
		l.failAttr(e, "rtp_stream", err)
	}
	return Play{media.Audio, clip}
}

// digits reads play_dtmf="digits,milliseconds".
func (l *loader) digits(e *element) Action {
	text, length, _ := strings.Cut(e.get("play_dtmf"), ",")
	digits, err := template.Text(text, l.scope)
	if err != nil {
		l.failAttr(e, "play_dtmf", err)
	}
	ms := l.argument(e, "play_dtmf", length, 200)
	if ms < 50 || ms > 2000 {
		l.failAttr(e, "play_dtmf", "a tone lasts from 50 to 2000 milliseconds")
	}
	return PlayDigits{digits, time.Duration(ms) * time.Millisecond}
}

func (l *loader) argument(e *element, attr, text string, otherwise int) int {
	if text = strings.TrimSpace(text); text == "" {
		return otherwise
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		l.failAttr(e, attr, strconv.Quote(text)+" is not a whole number")
	}
	return n
}
