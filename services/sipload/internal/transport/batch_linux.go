//go:build !386 && !s390x

package transport

import (
	"cmp"
	"encoding/binary"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const slotSize = 1 << 16

// batchSocket is a UDP socket that the event loop reads itself.
//
// It is kept out of the runtime's poller, which would wake a thread for every datagram.
// The poller watches gate instead: an epoll set in which the socket is armed, for one
// event, only while the loop is idle. Its system calls are raw, for the reason that
// quietConn gives.
type batchSocket struct {
	local  netip.AddrPort
	gate   *os.File
	gateFD int
	// maxSegment is the size of the largest datagram known to go in a train.
	maxSegment atomic.Int64

	mu sync.RWMutex // keeps fd from being closed, and reused, during a system call
	fd int          // -1 once closed

	headers  [BatchSize]messageHeader
	vectors  [BatchSize]unix.Iovec
	names    [BatchSize]socketAddress
	controls [BatchSize][12]uint64 // aligned room for a timestamp, a count of drops and a segment size
	slots    []byte
	dropped  uint32
}

// messageHeader is struct mmsghdr.
type messageHeader struct {
	unix.Msghdr
	size uint32
}

// socketAddress is struct sockaddr_in or sockaddr_in6.
type socketAddress [unix.SizeofSockaddrInet6]byte

// share turns s, which it closes, into a batchSocket.
func share(s *udpSocket) (sharedSocket, error) {
	if s.local.Addr().Zone() != "" { // package net knows the interfaces' numbers
		return s, nil
	}
	defer s.Close()
	b := &batchSocket{local: s.local, fd: -1, slots: make([]byte, BatchSize*slotSize)}
	if err := b.takeOver(s.conn); err != nil {
		b.Close()
		return nil, err
	}
	for i := range b.headers {
		b.vectors[i].Base = &b.slots[i*slotSize]
		b.vectors[i].SetLen(slotSize)
		h := &b.headers[i]
		h.Name, h.Iov, h.Iovlen, h.Control = &b.names[i][0], &b.vectors[i], 1, (*byte)(unsafe.Pointer(&b.controls[i]))
		b.reset(i)
	}
	return b, nil
}

func (b *batchSocket) takeOver(conn *net.UDPConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var dupErr error
	if err := raw.Control(func(fd uintptr) { b.fd, dupErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) }); err != nil || dupErr != nil {
		return cmp.Or(err, dupErr)
	}
	// Without these two, datagrams are timed when they are read, and drops go uncounted.
	_ = unix.SetsockoptInt(b.fd, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1)
	_ = unix.SetsockoptInt(b.fd, unix.SOL_SOCKET, unix.SO_RXQ_OVFL, 1)
	_ = unix.SetsockoptInt(b.fd, unix.SOL_UDP, unix.UDP_GRO, 1)                         // without it, a train is read a datagram at a time
	if _, err := unix.GetsockoptInt(b.fd, unix.SOL_UDP, unix.UDP_SEGMENT); err == nil { // an older kernel would send a train as one datagram
		b.maxSegment.Store(1500)
	}
	if b.gateFD, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return err
	}
	err = unix.SetNonblock(b.gateFD, true) // so that NewFile hands it to the poller
	b.gate = os.NewFile(uintptr(b.gateFD), "epoll")
	return cmp.Or(err, unix.EpollCtl(b.gateFD, unix.EPOLL_CTL_ADD, b.fd, &unix.EpollEvent{Events: unix.EPOLLONESHOT}))
}

// reset restores the lengths that the kernel overwrites.
func (b *batchSocket) reset(i int) {
	b.headers[i].Namelen = uint32(len(b.names[i]))
	b.headers[i].SetControllen(int(unsafe.Sizeof(b.controls[i])))
}

func (b *batchSocket) serve(h Handler) {
	raw, err := b.gate.SyscallConn()
	if err != nil {
		return
	}
	var event unix.EpollEvent
	_ = raw.Read(func(fd uintptr) bool { // fails when the gate is closed
		if n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, fd, uintptr(unsafe.Pointer(&event)), 1, 0, 0, 0); errno != 0 || n > 0 {
			h.Readable()
		}
		return false
	})
}

func (b *batchSocket) notify() {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if b.fd >= 0 { // rearming an open descriptor cannot fail
		_ = unix.EpollCtl(b.gateFD, unix.EPOLL_CTL_MOD, b.fd, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLONESHOT})
	}
}

func (b *batchSocket) poll(receive func(Packet)) (read, dropped int) {
	b.mu.RLock()
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVMMSG, uintptr(b.fd), uintptr(unsafe.Pointer(&b.headers)), BatchSize, unix.MSG_DONTWAIT, 0, 0)
	b.mu.RUnlock()
	if errno != 0 {
		return 0, 0
	}
	now, before := time.Now(), b.dropped
	for i := range int(n) {
		age, segment := b.readControls(i, now)
		p := Packet{From: Peer{b, b.names[i].decode()}, At: now.Add(-age)}
		train := b.slots[i*slotSize:][:b.headers[i].size]
		for more := true; more; more = len(train) > 0 { // a datagram may be empty
			size := min(cmp.Or(segment, slotSize), len(train))
			p.Data, train = train[:size], train[size:]
			receive(p)
			read++
		}
		b.reset(i)
	}
	return read, int(b.dropped - before)
}

// readControls returns how long slot i has waited and, if it holds a train, the size of its
// datagrams. It notes the kernel's count of drops.
func (b *batchSocket) readControls(i int, now time.Time) (age time.Duration, segment int) {
	rest := unsafe.Slice(b.headers[i].Control, b.headers[i].Controllen)
	for len(rest) > unix.SizeofCmsghdr {
		header, data, next, err := unix.ParseOneSocketControlMessage(rest)
		if err != nil {
			break
		}
		switch {
		case header.Level == unix.SOL_UDP && header.Type == unix.UDP_GRO && len(data) >= 4:
			segment = int(binary.NativeEndian.Uint32(data))
		case header.Type == unix.SO_TIMESTAMPNS && len(data) >= int(unsafe.Sizeof(unix.Timespec{})):
			age = time.Duration(now.UnixNano() - (*unix.Timespec)(unsafe.Pointer(&data[0])).Nano())
		case header.Type == unix.SO_RXQ_OVFL && len(data) >= 4:
			b.dropped = binary.NativeEndian.Uint32(data)
		}
		rest = next
	}
	if age < 0 || age > time.Minute { // the wall clock was set
		age = 0
	}
	return age, segment
}

// SendTrain uses UDP segmentation offload: the train passes through the stack as one
// packet, and is cut into ordinary datagrams as it leaves.
func (b *batchSocket) SendTrain(data []byte, size int, to netip.AddrPort) (sent int, err error) {
	if len(data) > size && int64(size) <= b.maxSegment.Load() {
		switch errno := b.sendSegments(data, size, to); errno {
		case 0:
			return len(data) / size, nil
		case unix.EIO: // the device cannot
			b.maxSegment.Store(0)
		case unix.EINVAL, unix.EMSGSIZE: // a segment may not need fragmenting
			b.maxSegment.Store(int64(size) - 1)
		}
	}
	for datagram := range slices.Chunk(data, size) {
		if err := b.Send(datagram, to); err != nil {
			return sent, err
		}
		sent++
	}
	return sent, nil
}

func (b *batchSocket) sendSegments(data []byte, size int, to netip.AddrPort) unix.Errno {
	var name socketAddress
	var control struct {
		unix.Cmsghdr
		size uint16
	}
	control.Level, control.Type, control.size = unix.SOL_UDP, unix.UDP_SEGMENT, uint16(size)
	control.SetLen(unix.CmsgLen(int(unsafe.Sizeof(control.size))))
	vector := unix.Iovec{Base: &data[0]}
	vector.SetLen(len(data))
	header := unix.Msghdr{Name: &name[0], Namelen: uint32(name.encode(to)), Iov: &vector, Iovlen: 1, Control: (*byte)(unsafe.Pointer(&control))}
	header.SetControllen(int(unsafe.Sizeof(control)))
	b.mu.RLock()
	defer b.mu.RUnlock()
	_, _, errno := unix.RawSyscall(unix.SYS_SENDMSG, uintptr(b.fd), uintptr(unsafe.Pointer(&header)), unix.MSG_DONTWAIT)
	return errno
}

func (b *batchSocket) Send(data []byte, to netip.AddrPort) error {
	var name socketAddress
	size := name.encode(to)
	b.mu.RLock()
	_, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(b.fd), uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)),
		unix.MSG_DONTWAIT, uintptr(unsafe.Pointer(&name)), uintptr(size))
	b.mu.RUnlock()
	switch errno {
	case 0:
		return nil
	case unix.EAGAIN, unix.ENOBUFS:
		return ErrCongested
	}
	return os.NewSyscallError("sendto", errno)
}

func (b *batchSocket) Flush()                    {}
func (b *batchSocket) Ready() bool               { return true }
func (b *batchSocket) LocalAddr() netip.AddrPort { return b.local }

func (b *batchSocket) Close() {
	b.mu.Lock()
	if b.fd >= 0 {
		unix.Close(b.fd)
		b.fd = -1
	}
	b.mu.Unlock()
	b.gate.Close()
}

func (a *socketAddress) encode(addr netip.AddrPort) (size int) {
	binary.BigEndian.PutUint16(a[2:], addr.Port())
	if addr.Addr().Is4() {
		binary.NativeEndian.PutUint16(a[:], unix.AF_INET)
		*(*[4]byte)(a[4:]) = addr.Addr().As4()
		return unix.SizeofSockaddrInet4
	}
	binary.NativeEndian.PutUint16(a[:], unix.AF_INET6)
	*(*[16]byte)(a[8:]) = addr.Addr().As16()
	return unix.SizeofSockaddrInet6
}

func (a *socketAddress) decode() netip.AddrPort {
	port := binary.BigEndian.Uint16(a[2:])
	if binary.NativeEndian.Uint16(a[:]) == unix.AF_INET {
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(a[4:])), port)
	}
	return netip.AddrPortFrom(netip.AddrFrom16([16]byte(a[8:])), port)
}
