package collect

import (
	"fmt"
	"time"

	"github.com/hone/hone/services/internal/pool"
	"github.com/hone/hone/services/tcpwatch/internal/batch"
	"github.com/hone/hone/services/tcpwatch/internal/diag"
	"github.com/hone/hone/services/tcpwatch/internal/record"
)

// A decoder turns packets into rows, and rows into messages. It shares nothing with the others.
type decoder struct {
	cfg   *Config
	id    uint64
	batch *batch.Builder
	row   record.Row

	// Of the current poll.
	timestamp int64
	deadline  time.Time // for room in the output
	rows      int
	errors    []error
}

func newDecoder(cfg *Config, id int) *decoder {
	d := &decoder{cfg: cfg, id: uint64(id)}
	d.batch = batch.NewBuilder(cfg.Format, cfg.Limits, d.ship)
	return d
}

func (d *decoder) begin(start, deadline time.Time) {
	d.timestamp, d.deadline, d.rows, d.errors = start.UnixNano(), deadline, 0, nil
}

func (d *decoder) decodeJob(j *job, packets *pool.Pool[diag.Packet]) {
	for _, p := range j.packets {
		if p == nil {
			return
		}
		if err := d.decodePacket(j, p.Data); err != nil {
			d.errors = append(d.errors, fmt.Errorf("namespace %s: %w", j.ns.Name, err))
		}
		packets.Put(p)
	}
}

func (d *decoder) decodePacket(j *job, packet []byte) error {
	for index := uint64(0); ; index++ {
		message, rest, err := diag.NextSocket(packet)
		if message == nil {
			return err
		}
		row := &d.row
		record.Blank(row)
		if err := diag.Decode(row, message, d.cfg.Want); err != nil {
			return err
		}
		d.stamp(row, j, index)
		d.batch.Add(row)
		d.rows++
		packet = rest
	}
}

func (d *decoder) stamp(row *record.Row, j *job, index uint64) {
	id := &d.cfg.Identity
	row.SchemaVersion, row.DaemonVersion, row.TimestampNs = record.SchemaVersion, id.Version, d.timestamp
	row.Hostname, row.Location, row.Label, row.Tag = id.Hostname, id.Location, id.Label, id.Tag
	row.Netns, row.NetnsInode, row.ContainerId = j.ns.Name, j.ns.Inode, j.ns.ContainerID
	row.RecordCounter, row.SocketFd, row.NetlinkerId = index, uint64(j.fd), d.id
}

func (d *decoder) ship(message []byte, rows int) { d.cfg.Output.Put(d.deadline, message, rows) }
