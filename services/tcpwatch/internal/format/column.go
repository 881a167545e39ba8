package format

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/services/tcpwatch/internal/record"
)

type appendFunc = func([]byte, *record.Row) []byte

// A column is a field as people read it.
type column struct {
	*record.Field
	// text spells a time, address, state or algorithm, in characters that no format escapes. It is nil for other fields.
	text appendFunc
}

var readable = map[string]appendFunc{
	"timestamp_ns": func(b []byte, r *record.Row) []byte {
		return time.Unix(0, r.TimestampNs).UTC().AppendFormat(b, time.RFC3339Nano)
	},
	"inet_diag_msg_socket_source": func(b []byte, r *record.Row) []byte {
		return address(r, r.InetDiagMsgSocketSource).AppendTo(b)
	},
	"inet_diag_msg_socket_destination": func(b []byte, r *record.Row) []byte {
		return address(r, r.InetDiagMsgSocketDestination).AppendTo(b)
	},
	"inet_diag_msg_state":       func(b []byte, r *record.Row) []byte { return appendState(b, r.InetDiagMsgState) },
	"tcp_info_state":            func(b []byte, r *record.Row) []byte { return appendState(b, r.TcpInfoState) },
	"congestion_algorithm_enum": appendAlgorithm,
}

func chooseColumns(list string) ([]column, error) {
	var all []column
	for i := range record.Fields {
		f := &record.Fields[i]
		all = append(all, column{f, readable[f.Name]})
	}
	if list == "" || list == "all" {
		return all, nil
	}
	var chosen []column
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		named := func(c column) bool { return c.JSONName == name || c.Name == name }
		i := slices.IndexFunc(all, named)
		if i < 0 {
			return nil, fmt.Errorf("unknown column %q%s", name, suggest(all, name))
		}
		if slices.ContainsFunc(chosen, named) {
			return nil, fmt.Errorf("column %q is listed twice", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func suggest(all []column, name string) string {
	var like []string
	for _, c := range all {
		if name != "" && strings.Contains(strings.ToLower(c.JSONName), strings.ToLower(name)) {
			like = append(like, c.JSONName)
		}
	}
	if len(like) == 0 {
		return ": want JSON names, as in the header of csv"
	}
	return ": did you mean " + strings.Join(like[:min(len(like), 8)], " or ") + "?"
}

// address is the zero Addr, which appends nothing, if raw is not a whole address.
func address(r *record.Row, raw []byte) netip.Addr {
	if r.InetDiagMsgFamily == record.FamilyIPv4 && len(raw) >= 4 {
		raw = raw[:4]
	}
	addr, _ := netip.AddrFromSlice(raw)
	return addr
}

var states = [...]string{
	1: "ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2", "TIME_WAIT",
	"CLOSE", "CLOSE_WAIT", "LAST_ACK", "LISTEN", "CLOSING", "NEW_SYN_RECV",
}

func appendState(b []byte, state uint32) []byte {
	if state >= uint32(len(states)) {
		return strconv.AppendUint(b, uint64(state), 10)
	}
	return append(b, states[state]...)
}

func appendAlgorithm(b []byte, r *record.Row) []byte {
	if r.CongestionAlgorithmEnum == 0 {
		return b
	}
	name, ok := enumName(uint64(r.CongestionAlgorithmEnum))
	if !ok {
		return strconv.AppendInt(b, int64(r.CongestionAlgorithmEnum), 10)
	}
	return append(b, strings.TrimPrefix(name, "CONGESTION_ALGORITHM_")...)
}

// enumName names a value of the schema's only enum.
func enumName(value uint64) (string, bool) {
	name, ok := record.XtcpFlatRecord_CongestionAlgorithm_name[int32(value)]
	return name, ok
}

func appendNumber(b []byte, kind record.Kind, n uint64) []byte {
	if kind == record.Int64 || kind == record.Enum {
		return strconv.AppendInt(b, int64(n), 10)
	}
	return strconv.AppendUint(b, n, 10)
}
