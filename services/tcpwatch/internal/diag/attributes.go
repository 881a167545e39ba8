// Package diag asks Linux for its TCP sockets over netlink inet_diag, and decodes the replies into rows.
// The decoder builds anywhere, and trusts no length that it is given.
package diag

import (
	"fmt"
	"strings"

	"github.com/hone/hone/services/tcpwatch/internal/record"
)

// The attribute types of a reply, INET_DIAG_* in linux/inet_diag.h.
const (
	attrMemInfo  = 1
	attrInfo     = 2
	attrVegas    = 3
	attrCong     = 4
	attrTOS      = 5
	attrTClass   = 6
	attrSkMem    = 7
	attrShutdown = 8
	attrDCTCP    = 9
	attrBBR      = 16
	attrClassID  = 17
	attrCgroup   = 21
	attrSockOpt  = 22
)

// attributes is indexed by type.
var attributes = [...]struct {
	name string
	// askAs is the type whose bit in the request brings this attribute. It is 0 for those that always come.
	askAs int
	parse func(*record.Row, payload)
}{
	attrMemInfo:  {"meminfo", attrMemInfo, parseMemInfo},
	attrInfo:     {"info", attrInfo, parseTCPInfo},
	attrVegas:    {"vegas", attrVegas, parseVegas},
	attrCong:     {"cong", attrCong, parseCongestion},
	attrTOS:      {"tos", attrTOS, parseTOS},
	attrTClass:   {"tc", attrTClass, parseTrafficClass},
	attrSkMem:    {"skmem", attrSkMem, parseSkMem},
	attrShutdown: {"shut", attrShutdown, parseShutdown},
	attrDCTCP:    {"dctcp", attrVegas, parseDCTCP},
	attrBBR:      {"bbr", attrVegas, parseBBR},
	attrClassID:  {"classid", attrTClass, parseClassID},
	attrCgroup:   {"cgroup", 0, parseCgroup},
	attrSockOpt:  {"sockopt", 0, parseSockOpt},
}

// Attributes is a set of attribute types: those to ask for and decode.
type Attributes uint32

// ParseAttributes reads a comma-separated list of attribute names, "all" and "default". The empty list is the empty set.
func ParseAttributes(list string) (Attributes, error) {
	var all Attributes
	var names []string
	byName := make(map[string]Attributes)
	for typ, a := range attributes {
		if a.name != "" {
			all |= 1 << typ
			byName[a.name] = 1 << typ
			names = append(names, a.name)
		}
	}
	byName["all"], byName["default"], byName[""] = all, all&^(1<<attrMemInfo), 0

	var set Attributes
	for name := range strings.SplitSeq(list, ",") {
		named, ok := byName[strings.TrimSpace(name)]
		if !ok {
			return 0, fmt.Errorf("unknown attribute %q: want default, all, or some of %s", name, strings.Join(names, ","))
		}
		set |= named
	}
	return set, nil
}

func (s Attributes) has(typ int) bool { return typ < len(attributes) && s&(1<<typ) != 0 }

// extensions returns the request's idiag_ext.
func (s Attributes) extensions() (mask uint8) {
	for typ, a := range attributes {
		if s.has(typ) && a.askAs != 0 {
			mask |= 1 << (a.askAs - 1)
		}
	}
	return mask
}
