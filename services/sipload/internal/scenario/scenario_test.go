package scenario

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

const send = "<send><![CDATA[OPTIONS sip:a SIP/2.0]]></send>"

func TestAcceptsWhatPeopleWrite(t *testing.T) {
	s, err := Parse("f.xml", `junk <!-- a -- b --> <?xml version="1.0" encoding="ISO-8859-1"?>
		<!DOCTYPE scenario SYSTEM "sipp.dtd"><scenario name="caf`+"\xe9"+` & co">
		<recv request="INVITE" request="BYE"timeout = '250' tymeout="1">
		  <action><ereg regexp="<(\"a\")&gt;\.&#65;" assign_to="once, twice"/></action>
		</recv>
		<label id="end"/>`, Options{})
	if err != nil {
		t.Fatal(err)
	}
	step := s.Steps[0]
	if s.Name != "caf\xe9 & co" || step.Method != "INVITE" || step.Timeout != 250*time.Millisecond || step.Line != 3 || s.IsClient() {
		t.Errorf("name %q, step %+v", s.Name, step)
	}
	if re := step.Actions[0].(*Search).Pattern; !re.MatchString(`<"a">.&#65;`) {
		t.Errorf("pattern %s", re)
	}
	if got := strings.Join(s.Warnings, "\n"); got != "f.xml:3: <recv> has no use for the attribute tymeout" {
		t.Errorf("warnings: %s", got)
	}
}

func TestErrorsNameTheCauseAndTheLine(t *testing.T) {
	action := func(text string) string { return "<nop><action>" + text + "</action></nop>" }
	for text, want := range map[string]string{
		`<nop></pause>`:                                        "found </pause>, but <nop> of line 3",
		`<nop><!-- `:                                           "<!-- is never closed",
		`<pause milliseconds=5/>`:                              "needs straight quotes",
		`<pause milliseconds="5/>`:                             "no closing quote",
		`<pause milliseconds="soon"/>`:                         "want a number",
		`<pause milliseconds="-1"/>`:                           "cannot be negative",
		`<pause distribution="gamma"/>`:                        `"gamma" is not supported`,
		`<blink/>`:                                             "unknown element <blink>",
		`<init/>`:                                              "<init> is not supported",
		`<nop next="nowhere"/>`:                                "no label has this id",
		`<label id="a"/><label id="a"/>`:                       "already defined",
		`<nop><exec/></nop>`:                                   "only <action> can",
		`<send>BYE</send>`:                                     "needs its message inside",
		`<send><![CDATA[A [::1]]]></send>`:                     "[::1",
		`<send><![CDATA[A [nope] ]]></send>`:                   "[nope]: unknown keyword",
		`<send><![CDATA[A [field0] ]]></send>`:                 "add -inf",
		`<send><![CDATA[A [authentication realm=1] ]]></send>`: `"realm" is not supported`,
		`<send><![CDATA[SIP/2.0 OK]]></send>`:                  "status code",
		`<send start_txn="t"><![CDATA[A b]]></send>`:           "no <recv> names this transaction",
		`<sendCmd dest="s1"><![CDATA[a]]></sendCmd>`:           "not supported",
		`<recv/>`:                               "either request or response",
		`<recv response="200" optional="yes"/>`: "want true or false",
		`<recv response="180" optional="true"/>` + send:            "must be followed by another <recv>",
		`<recv response="200" response_txn="t"/>`:                  "no <send> starts",
		`<nop start_rtd="2"/>`:                                     "no step stops this timer",
		action(`<dance/>`):                                         "unknown action <dance>",
		action(`<setdest host="h"/>`):                              "<setdest> needs the attribute port",
		action(`<exec command="true"/>`):                           `command="true": this attribute is not supported`,
		action(`<exec play_pcap_audio="no.pcap"/>`):                "no.pcap",
		action(`<exec rtp_stream="f,1,99"/>`):                      "payload type 99",
		action(`<ereg regexp="(a)\1"/>`):                           "back-reference",
		action(`<divide assign_to="a" value="0"/>`):                "division by zero",
		action(`<test variable="a" value="1" compare="roughly"/>`): "want equal",
	} {
		_, err := Parse("f.xml", "<scenario>\n"+send+"\n"+text+"\n</scenario>", Options{})
		if err == nil || !strings.HasPrefix(err.Error(), "f.xml:3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\ngot  %v\nwant %s", text, err, want)
		}
	}
	_, err := Parse("f.xml", "<scenario><send>\n<![CDATA[\n\n A b\n To: [nope]\n]]></send>", Options{})
	if err == nil || !strings.HasPrefix(err.Error(), "f.xml:5: ") {
		t.Errorf("a keyword on line 5: %v", err)
	}
}

func TestPauseLengths(t *testing.T) {
	for attrs, median := range map[string]float64{
		``: 70, `milliseconds="9"`: 9, `min="10" max="30"`: 20,
		`distribution="normal" mean="50" stdev="5"`:   50,
		`distribution="lognormal" mean="2" stdev="1"`: math.Exp(2),
		`distribution="exponential" mean="100"`:       100 * math.Ln2,
		`distribution="weibull" lambda="3" k="2"`:     3 * math.Sqrt(math.Ln2),
		`distribution="pareto" k="1" x_m="4"`:         8,
	} {
		s, err := Parse("f.xml", "<scenario>"+send+"<pause "+attrs+"/>", Options{Pause: 70 * time.Millisecond})
		if err != nil {
			t.Fatal(err)
		}
		if got := s.Steps[1].Length(0.5); math.Abs(got-median) > 1e-9 {
			t.Errorf("%s: the median is %v, want %v", attrs, got, median)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`<scenario><recv request="A.*" regexp_match="true" next="x" rtd="1"><action><ereg regexp="[[:a:]\]*?{,2}" search_in="hdr" header="a" assign_to="a,b"/>` +
		`<test variable="a" value="1" compare="equal"/><log message="[$a]"/></action></recv><label id="x"/><pause min="1" max="2"/>` + send)
	f.Add("<?xml?><!-- c --><scenario name='a'>\n<Global variables=\"g\"/><sendCmd><![CDATA[\n[len+1]\\x41]]></sendCmd></scenario>")
	withLine := regexp.MustCompile(`^f\.xml:(\d+): `)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "exec") || strings.Contains(text, "file") {
			t.Skip("could read any file of this machine")
		}
		s, err := Parse("f.xml", text, Options{})
		if err == nil {
			if len(s.Steps) == 0 || s.PauseTotal() < 0 {
				t.Fatalf("loaded %+v", s)
			}
			return
		}
		m := withLine.FindStringSubmatch(err.Error())
		if m == nil {
			t.Fatalf("no line: %v", err)
		}
		if line, _ := strconv.Atoi(m[1]); line < 1 || line > 1+strings.Count(text, "\n") {
			t.Fatalf("no such line: %v", err)
		}
	})
}
