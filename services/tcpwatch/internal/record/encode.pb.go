// Code generated from xtcp_flat_record.proto. DO NOT EDIT.

package record

import "slices"

// AppendProtobuf appends a row in protobuf's wire format.
func AppendProtobuf(b []byte, r *Row) []byte {
	i := len(b)
	b = slices.Grow(b, 130*maxField+
		len(r.DaemonVersion)+
		len(r.Hostname)+
		len(r.Location)+
		len(r.Netns)+
		len(r.ContainerId)+
		len(r.ContainerRuntime)+
		len(r.ContainerName)+
		len(r.ContainerImage)+
		len(r.Label)+
		len(r.Tag)+
		len(r.InetDiagMsgSocketSource)+
		len(r.InetDiagMsgSocketDestination)+
		len(r.CongestionAlgorithmString))
	b = b[:cap(b)]
	if r.SchemaVersion != 0 {
		i = putField(b, i, 0x8, 1, uint64(r.SchemaVersion))
	}
	if len(r.DaemonVersion) > 0 {
		i = putField(b, i, 0x12, 1, uint64(len(r.DaemonVersion)))
		i += copy(b[i:], r.DaemonVersion)
	}
	if r.TimestampNs != 0 {
		i = putField(b, i, 0x50, 1, uint64(r.TimestampNs))
	}
	if len(r.Hostname) > 0 {
		i = putField(b, i, 0x1a2, 2, uint64(len(r.Hostname)))
		i += copy(b[i:], r.Hostname)
	}
	if len(r.Location) > 0 {
		i = putField(b, i, 0x1aa, 2, uint64(len(r.Location)))
		i += copy(b[i:], r.Location)
	}
	if len(r.Netns) > 0 {
		i = putField(b, i, 0x1f2, 2, uint64(len(r.Netns)))
		i += copy(b[i:], r.Netns)
	}
	if r.NetnsInode != 0 {
		i = putField(b, i, 0x1f8, 2, uint64(r.NetnsInode))
	}
	if r.Nsid != 0 {
		i = putField(b, i, 0x280, 2, uint64(r.Nsid))
	}
	if len(r.ContainerId) > 0 {
		i = putField(b, i, 0x2c2, 2, uint64(len(r.ContainerId)))
		i += copy(b[i:], r.ContainerId)
	}
	if len(r.ContainerRuntime) > 0 {
		i = putField(b, i, 0x2ca, 2, uint64(len(r.ContainerRuntime)))
		i += copy(b[i:], r.ContainerRuntime)
	}
	if len(r.ContainerName) > 0 {
		i = putField(b, i, 0x2d2, 2, uint64(len(r.ContainerName)))
		i += copy(b[i:], r.ContainerName)
	}
	if len(r.ContainerImage) > 0 {
		i = putField(b, i, 0x2da, 2, uint64(len(r.ContainerImage)))
		i += copy(b[i:], r.ContainerImage)
	}
	if len(r.Label) > 0 {
		i = putField(b, i, 0x392, 2, uint64(len(r.Label)))
		i += copy(b[i:], r.Label)
	}
	if len(r.Tag) > 0 {
		i = putField(b, i, 0x39a, 2, uint64(len(r.Tag)))
		i += copy(b[i:], r.Tag)
	}
	if r.RecordCounter != 0 {
		i = putField(b, i, 0x3e0, 2, uint64(r.RecordCounter))
	}
	if r.SocketFd != 0 {
		i = putField(b, i, 0x3e8, 2, uint64(r.SocketFd))
	}
	if r.NetlinkerId != 0 {
		i = putField(b, i, 0x3f0, 2, uint64(r.NetlinkerId))
	}
	if r.InetDiagMsgFamily != 0 {
		i = putField(b, i, 0x3ec8, 2, uint64(r.InetDiagMsgFamily))
	}
	if r.InetDiagMsgState != 0 {
		i = putField(b, i, 0x3ed0, 2, uint64(r.InetDiagMsgState))
	}
	if r.InetDiagMsgTimer != 0 {
		i = putField(b, i, 0x3ed8, 2, uint64(r.InetDiagMsgTimer))
	}
	if r.InetDiagMsgRetrans != 0 {
		i = putField(b, i, 0x3ee0, 2, uint64(r.InetDiagMsgRetrans))
	}
	if r.InetDiagMsgSocketSourcePort != 0 {
		i = putField(b, i, 0x3ee8, 2, uint64(r.InetDiagMsgSocketSourcePort))
	}
	if r.InetDiagMsgSocketDestinationPort != 0 {
		i = putField(b, i, 0x3ef0, 2, uint64(r.InetDiagMsgSocketDestinationPort))
	}
	if len(r.InetDiagMsgSocketSource) > 0 {
		i = putField(b, i, 0x3efa, 2, uint64(len(r.InetDiagMsgSocketSource)))
		i += copy(b[i:], r.InetDiagMsgSocketSource)
	}
	if len(r.InetDiagMsgSocketDestination) > 0 {
		i = putField(b, i, 0x3f82, 2, uint64(len(r.InetDiagMsgSocketDestination)))
		i += copy(b[i:], r.InetDiagMsgSocketDestination)
	}
	if r.InetDiagMsgSocketInterface != 0 {
		i = putField(b, i, 0x3f88, 2, uint64(r.InetDiagMsgSocketInterface))
	}
	if r.InetDiagMsgSocketCookie != 0 {
		i = putField(b, i, 0x3f90, 2, uint64(r.InetDiagMsgSocketCookie))
	}
	if r.InetDiagMsgSocketDestAsn != 0 {
		i = putField(b, i, 0x3f98, 2, uint64(r.InetDiagMsgSocketDestAsn))
	}
	if r.InetDiagMsgSocketNextHopAsn != 0 {
		i = putField(b, i, 0x3fa0, 2, uint64(r.InetDiagMsgSocketNextHopAsn))
	}
	if r.InetDiagMsgExpires != 0 {
		i = putField(b, i, 0x3fa8, 2, uint64(r.InetDiagMsgExpires))
	}
	if r.InetDiagMsgRqueue != 0 {
		i = putField(b, i, 0x3fb0, 2, uint64(r.InetDiagMsgRqueue))
	}
	if r.InetDiagMsgWqueue != 0 {
		i = putField(b, i, 0x3fb8, 2, uint64(r.InetDiagMsgWqueue))
	}
	if r.InetDiagMsgUid != 0 {
		i = putField(b, i, 0x3fc0, 2, uint64(r.InetDiagMsgUid))
	}
	if r.InetDiagMsgInode != 0 {
		i = putField(b, i, 0x3fc8, 2, uint64(r.InetDiagMsgInode))
	}
	if r.MemInfoRmem != 0 {
		i = putField(b, i, 0x44e8, 2, uint64(r.MemInfoRmem))
	}
	if r.MemInfoWmem != 0 {
		i = putField(b, i, 0x44f0, 2, uint64(r.MemInfoWmem))
	}
	if r.MemInfoFmem != 0 {
		i = putField(b, i, 0x44f8, 2, uint64(r.MemInfoFmem))
	}
	if r.MemInfoTmem != 0 {
		i = putField(b, i, 0x4580, 2, uint64(r.MemInfoTmem))
	}
	if r.TcpInfoState != 0 {
		i = putField(b, i, 0x4b88, 2, uint64(r.TcpInfoState))
	}
	if r.TcpInfoCaState != 0 {
		i = putField(b, i, 0x4b90, 2, uint64(r.TcpInfoCaState))
	}
	if r.TcpInfoRetransmits != 0 {
		i = putField(b, i, 0x4b98, 2, uint64(r.TcpInfoRetransmits))
	}
	if r.TcpInfoProbes != 0 {
		i = putField(b, i, 0x4ba0, 2, uint64(r.TcpInfoProbes))
	}
	if r.TcpInfoBackoff != 0 {
		i = putField(b, i, 0x4ba8, 2, uint64(r.TcpInfoBackoff))
	}
	if r.TcpInfoOptions != 0 {
		i = putField(b, i, 0x4bb0, 2, uint64(r.TcpInfoOptions))
	}
	if r.TcpInfoSendScale != 0 {
		i = putField(b, i, 0x4bb8, 2, uint64(r.TcpInfoSendScale))
	}
	if r.TcpInfoRcvScale != 0 {
		i = putField(b, i, 0x4bc0, 2, uint64(r.TcpInfoRcvScale))
	}
	if r.TcpInfoDeliveryRateAppLimited != 0 {
		i = putField(b, i, 0x4bc8, 2, uint64(r.TcpInfoDeliveryRateAppLimited))
	}
	if r.TcpInfoFastOpenClientFailed != 0 {
		i = putField(b, i, 0x4bd0, 2, uint64(r.TcpInfoFastOpenClientFailed))
	}
	if r.TcpInfoRto != 0 {
		i = putField(b, i, 0x4bf8, 2, uint64(r.TcpInfoRto))
	}
	if r.TcpInfoAto != 0 {
		i = putField(b, i, 0x4c80, 2, uint64(r.TcpInfoAto))
	}
	if r.TcpInfoSndMss != 0 {
		i = putField(b, i, 0x4c88, 2, uint64(r.TcpInfoSndMss))
	}
	if r.TcpInfoRcvMss != 0 {
		i = putField(b, i, 0x4c90, 2, uint64(r.TcpInfoRcvMss))
	}
	if r.TcpInfoUnacked != 0 {
		i = putField(b, i, 0x4c98, 2, uint64(r.TcpInfoUnacked))
	}
	if r.TcpInfoSacked != 0 {
		i = putField(b, i, 0x4ca0, 2, uint64(r.TcpInfoSacked))
	}
	if r.TcpInfoLost != 0 {
		i = putField(b, i, 0x4ca8, 2, uint64(r.TcpInfoLost))
	}
	if r.TcpInfoRetrans != 0 {
		i = putField(b, i, 0x4cb0, 2, uint64(r.TcpInfoRetrans))
	}
	if r.TcpInfoFackets != 0 {
		i = putField(b, i, 0x4cb8, 2, uint64(r.TcpInfoFackets))
	}
	if r.TcpInfoLastDataSent != 0 {
		i = putField(b, i, 0x4cc0, 2, uint64(r.TcpInfoLastDataSent))
	}
	if r.TcpInfoLastAckSent != 0 {
		i = putField(b, i, 0x4cc8, 2, uint64(r.TcpInfoLastAckSent))
	}
	if r.TcpInfoLastDataRecv != 0 {
		i = putField(b, i, 0x4cd0, 2, uint64(r.TcpInfoLastDataRecv))
	}
	if r.TcpInfoLastAckRecv != 0 {
		i = putField(b, i, 0x4cd8, 2, uint64(r.TcpInfoLastAckRecv))
	}
	if r.TcpInfoPmtu != 0 {
		i = putField(b, i, 0x4ce0, 2, uint64(r.TcpInfoPmtu))
	}
	if r.TcpInfoRcvSsthresh != 0 {
		i = putField(b, i, 0x4ce8, 2, uint64(r.TcpInfoRcvSsthresh))
	}
	if r.TcpInfoRtt != 0 {
		i = putField(b, i, 0x4cf0, 2, uint64(r.TcpInfoRtt))
	}
	if r.TcpInfoRttVar != 0 {
		i = putField(b, i, 0x4cf8, 2, uint64(r.TcpInfoRttVar))
	}
	if r.TcpInfoSndSsthresh != 0 {
		i = putField(b, i, 0x4d80, 2, uint64(r.TcpInfoSndSsthresh))
	}
	if r.TcpInfoSndCwnd != 0 {
		i = putField(b, i, 0x4d88, 2, uint64(r.TcpInfoSndCwnd))
	}
	if r.TcpInfoAdvMss != 0 {
		i = putField(b, i, 0x4d90, 2, uint64(r.TcpInfoAdvMss))
	}
	if r.TcpInfoReordering != 0 {
		i = putField(b, i, 0x4d98, 2, uint64(r.TcpInfoReordering))
	}
	if r.TcpInfoRcvRtt != 0 {
		i = putField(b, i, 0x4da0, 2, uint64(r.TcpInfoRcvRtt))
	}
	if r.TcpInfoRcvSpace != 0 {
		i = putField(b, i, 0x4da8, 2, uint64(r.TcpInfoRcvSpace))
	}
	if r.TcpInfoTotalRetrans != 0 {
		i = putField(b, i, 0x4db0, 2, uint64(r.TcpInfoTotalRetrans))
	}
	if r.TcpInfoPacingRate != 0 {
		i = putField(b, i, 0x4db8, 2, uint64(r.TcpInfoPacingRate))
	}
	if r.TcpInfoMaxPacingRate != 0 {
		i = putField(b, i, 0x4dc0, 2, uint64(r.TcpInfoMaxPacingRate))
	}
	if r.TcpInfoBytesAcked != 0 {
		i = putField(b, i, 0x4dc8, 2, uint64(r.TcpInfoBytesAcked))
	}
	if r.TcpInfoBytesReceived != 0 {
		i = putField(b, i, 0x4dd0, 2, uint64(r.TcpInfoBytesReceived))
	}
	if r.TcpInfoSegsOut != 0 {
		i = putField(b, i, 0x4dd8, 2, uint64(r.TcpInfoSegsOut))
	}
	if r.TcpInfoSegsIn != 0 {
		i = putField(b, i, 0x4de0, 2, uint64(r.TcpInfoSegsIn))
	}
	if r.TcpInfoNotSentBytes != 0 {
		i = putField(b, i, 0x4de8, 2, uint64(r.TcpInfoNotSentBytes))
	}
	if r.TcpInfoMinRtt != 0 {
		i = putField(b, i, 0x4df0, 2, uint64(r.TcpInfoMinRtt))
	}
	if r.TcpInfoDataSegsIn != 0 {
		i = putField(b, i, 0x4df8, 2, uint64(r.TcpInfoDataSegsIn))
	}
	if r.TcpInfoDataSegsOut != 0 {
		i = putField(b, i, 0x4e80, 2, uint64(r.TcpInfoDataSegsOut))
	}
	if r.TcpInfoDeliveryRate != 0 {
		i = putField(b, i, 0x4e88, 2, uint64(r.TcpInfoDeliveryRate))
	}
	if r.TcpInfoBusyTime != 0 {
		i = putField(b, i, 0x4e90, 2, uint64(r.TcpInfoBusyTime))
	}
	if r.TcpInfoRwndLimited != 0 {
		i = putField(b, i, 0x4e98, 2, uint64(r.TcpInfoRwndLimited))
	}
	if r.TcpInfoSndbufLimited != 0 {
		i = putField(b, i, 0x4ea0, 2, uint64(r.TcpInfoSndbufLimited))
	}
	if r.TcpInfoDelivered != 0 {
		i = putField(b, i, 0x4ea8, 2, uint64(r.TcpInfoDelivered))
	}
	if r.TcpInfoDeliveredCe != 0 {
		i = putField(b, i, 0x4eb0, 2, uint64(r.TcpInfoDeliveredCe))
	}
	if r.TcpInfoBytesSent != 0 {
		i = putField(b, i, 0x4eb8, 2, uint64(r.TcpInfoBytesSent))
	}
	if r.TcpInfoBytesRetrans != 0 {
		i = putField(b, i, 0x4ec0, 2, uint64(r.TcpInfoBytesRetrans))
	}
	if r.TcpInfoDsackDups != 0 {
		i = putField(b, i, 0x4ec8, 2, uint64(r.TcpInfoDsackDups))
	}
	if r.TcpInfoReordSeen != 0 {
		i = putField(b, i, 0x4ed0, 2, uint64(r.TcpInfoReordSeen))
	}
	if r.TcpInfoRcvOoopack != 0 {
		i = putField(b, i, 0x4ed8, 2, uint64(r.TcpInfoRcvOoopack))
	}
	if r.TcpInfoSndWnd != 0 {
		i = putField(b, i, 0x4ee0, 2, uint64(r.TcpInfoSndWnd))
	}
	if r.TcpInfoRcvWnd != 0 {
		i = putField(b, i, 0x4ee8, 2, uint64(r.TcpInfoRcvWnd))
	}
	if r.TcpInfoRehash != 0 {
		i = putField(b, i, 0x4ef0, 2, uint64(r.TcpInfoRehash))
	}
	if r.TcpInfoTotalRto != 0 {
		i = putField(b, i, 0x4ef8, 2, uint64(r.TcpInfoTotalRto))
	}
	if r.TcpInfoTotalRtoRecoveries != 0 {
		i = putField(b, i, 0x4f80, 2, uint64(r.TcpInfoTotalRtoRecoveries))
	}
	if r.TcpInfoTotalRtoTime != 0 {
		i = putField(b, i, 0x4f88, 2, uint64(r.TcpInfoTotalRtoTime))
	}
	if len(r.CongestionAlgorithmString) > 0 {
		i = putField(b, i, 0x51a2, 2, uint64(len(r.CongestionAlgorithmString)))
		i += copy(b[i:], r.CongestionAlgorithmString)
	}
	if r.CongestionAlgorithmEnum != 0 {
		i = putField(b, i, 0x51a8, 2, uint64(r.CongestionAlgorithmEnum))
	}
	if r.TypeOfService != 0 {
		i = putField(b, i, 0x57c8, 2, uint64(r.TypeOfService))
	}
	if r.TrafficClass != 0 {
		i = putField(b, i, 0x57d0, 2, uint64(r.TrafficClass))
	}
	if r.SkMemInfoRmemAlloc != 0 {
		i = putField(b, i, 0x5de8, 2, uint64(r.SkMemInfoRmemAlloc))
	}
	if r.SkMemInfoRcvBuf != 0 {
		i = putField(b, i, 0x5df0, 2, uint64(r.SkMemInfoRcvBuf))
	}
	if r.SkMemInfoWmemAlloc != 0 {
		i = putField(b, i, 0x5df8, 2, uint64(r.SkMemInfoWmemAlloc))
	}
	if r.SkMemInfoSndBuf != 0 {
		i = putField(b, i, 0x5e80, 2, uint64(r.SkMemInfoSndBuf))
	}
	if r.SkMemInfoFwdAlloc != 0 {
		i = putField(b, i, 0x5e88, 2, uint64(r.SkMemInfoFwdAlloc))
	}
	if r.SkMemInfoWmemQueued != 0 {
		i = putField(b, i, 0x5e90, 2, uint64(r.SkMemInfoWmemQueued))
	}
	if r.SkMemInfoOptmem != 0 {
		i = putField(b, i, 0x5e98, 2, uint64(r.SkMemInfoOptmem))
	}
	if r.SkMemInfoBacklog != 0 {
		i = putField(b, i, 0x5ea0, 2, uint64(r.SkMemInfoBacklog))
	}
	if r.SkMemInfoDrops != 0 {
		i = putField(b, i, 0x5ea8, 2, uint64(r.SkMemInfoDrops))
	}
	if r.ShutdownState != 0 {
		i = putField(b, i, 0x6480, 2, uint64(r.ShutdownState))
	}
	if r.VegasInfoEnabled != 0 {
		i = putField(b, i, 0x6aa8, 2, uint64(r.VegasInfoEnabled))
	}
	if r.VegasInfoRttCnt != 0 {
		i = putField(b, i, 0x6ab0, 2, uint64(r.VegasInfoRttCnt))
	}
	if r.VegasInfoRtt != 0 {
		i = putField(b, i, 0x6ab8, 2, uint64(r.VegasInfoRtt))
	}
	if r.VegasInfoMinRtt != 0 {
		i = putField(b, i, 0x6ac0, 2, uint64(r.VegasInfoMinRtt))
	}
	if r.DctcpInfoEnabled != 0 {
		i = putField(b, i, 0x70c8, 2, uint64(r.DctcpInfoEnabled))
	}
	if r.DctcpInfoCeState != 0 {
		i = putField(b, i, 0x70d0, 2, uint64(r.DctcpInfoCeState))
	}
	if r.DctcpInfoAlpha != 0 {
		i = putField(b, i, 0x70d8, 2, uint64(r.DctcpInfoAlpha))
	}
	if r.DctcpInfoAbEcn != 0 {
		i = putField(b, i, 0x70e0, 2, uint64(r.DctcpInfoAbEcn))
	}
	if r.DctcpInfoAbTot != 0 {
		i = putField(b, i, 0x70e8, 2, uint64(r.DctcpInfoAbTot))
	}
	if r.BbrInfoBwLo != 0 {
		i = putField(b, i, 0x76e8, 2, uint64(r.BbrInfoBwLo))
	}
	if r.BbrInfoBwHi != 0 {
		i = putField(b, i, 0x76f0, 2, uint64(r.BbrInfoBwHi))
	}
	if r.BbrInfoMinRtt != 0 {
		i = putField(b, i, 0x76f8, 2, uint64(r.BbrInfoMinRtt))
	}
	if r.BbrInfoPacingGain != 0 {
		i = putField(b, i, 0x7780, 2, uint64(r.BbrInfoPacingGain))
	}
	if r.BbrInfoCwndGain != 0 {
		i = putField(b, i, 0x7788, 2, uint64(r.BbrInfoCwndGain))
	}
	if r.ClassId != 0 {
		i = putField(b, i, 0x7d88, 2, uint64(r.ClassId))
	}
	if r.SockOpt != 0 {
		i = putField(b, i, 0x7d90, 2, uint64(r.SockOpt))
	}
	if r.CGroup != 0 {
		i = putField(b, i, 0x183b8, 3, uint64(r.CGroup))
	}
	return b[:i]
}
