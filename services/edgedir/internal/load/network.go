package load

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"

	"github.com/hone/hone/services/edgedir/internal/client"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

// transportsPerVisor sets the number of visors. Each transport has two edges, so the average list is twice as long.
const transportsPerVisor = 13

// visor is a made-up node and its transports.
type visor struct {
	*client.Client
	entries []transport.Entry
}

// newNetwork links visors into a network with a few hubs, of which the nth has 1/n as many transports as the busiest.
// The same configuration always gives the same network.
func newNetwork(cfg Config, httpClient *http.Client) []*visor {
	// The busiest edge needs a peer for each transport, and no other visor may be left with more than it has.
	visors := make([]*visor, max(cfg.Transports/transportsPerVisor, cfg.Busiest+1, 4*cfg.Transports/cfg.Busiest))
	for i := range visors {
		visors[i] = &visor{Client: client.New(httpClient, cfg.URL, transport.SeededSigner("edgedir load "+strconv.Itoa(i)))}
	}
	l := linker{Config: cfg, random: rand.New(rand.NewPCG(1, 2)), linked: map[transport.ID]bool{}}
	hubs := 0
	for ; hubs < len(visors)/100 || hubs == 0; hubs++ {
		for len(visors[hubs].entries) < cfg.Busiest/(hubs+1) && len(l.linked) < cfg.Transports {
			l.link(visors[hubs], l.pick(visors[hubs+1:]))
		}
	}
	for len(l.linked) < cfg.Transports {
		l.link(l.pick(visors[hubs:]), l.pick(visors[hubs:]))
	}
	return slices.DeleteFunc(visors, func(v *visor) bool { return len(v.entries) == 0 })
}

type linker struct {
	Config
	random *rand.Rand
	linked map[transport.ID]bool
}

// Most transports are direct.
var types = []string{transport.STCPR, transport.STCPR, transport.SUDPH, transport.SUDPH, transport.DMSG}

func (l *linker) pick(visors []*visor) *visor { return visors[l.random.IntN(len(visors))] }

// link adds a transport between two visors, unless it exists or one of them is full.
func (l *linker) link(a, b *visor) {
	entry := transport.NewEntry(a.Key(), b.Key(), types[l.random.IntN(len(types))], "automatic")
	if a == b || l.linked[entry.ID] || max(len(a.entries), len(b.entries)) >= l.Busiest {
		return
	}
	l.linked[entry.ID] = true
	a.entries, b.entries = append(a.entries, entry), append(b.entries, entry)
}
