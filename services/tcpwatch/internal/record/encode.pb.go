// Code generated from xtcp_flat_record.proto. DO NOT EDIT.

package record

import "encoding/binary"

// AppendProtobuf appends a row in protobuf's wire format.
func AppendProtobuf(b []byte, r *Row) []byte {
	if r.SchemaVersion != 0 {
		b = binary.AppendUvarint(append(b, 8), uint64(r.SchemaVersion))
	}
	if len(r.DaemonVersion) > 0 {
		b = append(binary.AppendUvarint(append(b, 18), uint64(len(r.DaemonVersion))), r.DaemonVersion...)
	}
	if r.TimestampNs != 0 {
		b = binary.AppendUvarint(append(b, 80), uint64(r.TimestampNs))
	}
	if len(r.Hostname) > 0 {
		b = append(binary.AppendUvarint(append(b, 162, 1), uint64(len(r.Hostname))), r.Hostname...)
	}
	if len(r.Location) > 0 {
		b = append(binary.AppendUvarint(append(b, 170, 1), uint64(len(r.Location))), r.Location...)
	}
	if len(r.Netns) > 0 {
		b = append(binary.AppendUvarint(append(b, 242, 1), uint64(len(r.Netns))), r.Netns...)
	}
	if r.NetnsInode != 0 {
		b = binary.AppendUvarint(append(b, 248, 1), uint64(r.NetnsInode))
	}
	if r.Nsid != 0 {
		b = binary.AppendUvarint(append(b, 128, 2), uint64(r.Nsid))
	}
	if len(r.ContainerId) > 0 {
		b = append(binary.AppendUvarint(append(b, 194, 2), uint64(len(r.ContainerId))), r.ContainerId...)
	}
	if len(r.ContainerRuntime) > 0 {
		b = append(binary.AppendUvarint(append(b, 202, 2), uint64(len(r.ContainerRuntime))), r.ContainerRuntime...)
	}
	if len(r.ContainerName) > 0 {
		b = append(binary.AppendUvarint(append(b, 210, 2), uint64(len(r.ContainerName))), r.ContainerName...)
	}
	if len(r.ContainerImage) > 0 {
		b = append(binary.AppendUvarint(append(b, 218, 2), uint64(len(r.ContainerImage))), r.ContainerImage...)
	}
	if len(r.Label) > 0 {
		b = append(binary.AppendUvarint(append(b, 146, 3), uint64(len(r.Label))), r.Label...)
	}
	if len(r.Tag) > 0 {
		b = append(binary.AppendUvarint(append(b, 154, 3), uint64(len(r.Tag))), r.Tag...)
	}
	if r.RecordCounter != 0 {
		b = binary.AppendUvarint(append(b, 224, 3), uint64(r.RecordCounter))
	}
	if r.SocketFd != 0 {
		b = binary.AppendUvarint(append(b, 232, 3), uint64(r.SocketFd))
	}
	if r.NetlinkerId != 0 {
		b = binary.AppendUvarint(append(b, 240, 3), uint64(r.NetlinkerId))
	}
	if r.InetDiagMsgFamily != 0 {
		b = binary.AppendUvarint(append(b, 200, 62), uint64(r.InetDiagMsgFamily))
	}
	if r.InetDiagMsgState != 0 {
		b = binary.AppendUvarint(append(b, 208, 62), uint64(r.InetDiagMsgState))
	}
	if r.InetDiagMsgTimer != 0 {
		b = binary.AppendUvarint(append(b, 216, 62), uint64(r.InetDiagMsgTimer))
	}
	if r.InetDiagMsgRetrans != 0 {
		b = binary.AppendUvarint(append(b, 224, 62), uint64(r.InetDiagMsgRetrans))
	}
	if r.InetDiagMsgSocketSourcePort != 0 {
		b = binary.AppendUvarint(append(b, 232, 62), uint64(r.InetDiagMsgSocketSourcePort))
	}
	if r.InetDiagMsgSocketDestinationPort != 0 {
		b = binary.AppendUvarint(append(b, 240, 62), uint64(r.InetDiagMsgSocketDestinationPort))
	}
	if len(r.InetDiagMsgSocketSource) > 0 {
		b = append(binary.AppendUvarint(append(b, 250, 62), uint64(len(r.InetDiagMsgSocketSource))), r.InetDiagMsgSocketSource...)
	}
	if len(r.InetDiagMsgSocketDestination) > 0 {
		b = append(binary.AppendUvarint(append(b, 130, 63), uint64(len(r.InetDiagMsgSocketDestination))), r.InetDiagMsgSocketDestination...)
	}
	if r.InetDiagMsgSocketInterface != 0 {
		b = binary.AppendUvarint(append(b, 136, 63), uint64(r.InetDiagMsgSocketInterface))
	}
	if r.InetDiagMsgSocketCookie != 0 {
		b = binary.AppendUvarint(append(b, 144, 63), uint64(r.InetDiagMsgSocketCookie))
	}
	if r.InetDiagMsgSocketDestAsn != 0 {
		b = binary.AppendUvarint(append(b, 152, 63), uint64(r.InetDiagMsgSocketDestAsn))
	}
	if r.InetDiagMsgSocketNextHopAsn != 0 {
		b = binary.AppendUvarint(append(b, 160, 63), uint64(r.InetDiagMsgSocketNextHopAsn))
	}
	if r.InetDiagMsgExpires != 0 {
		b = binary.AppendUvarint(append(b, 168, 63), uint64(r.InetDiagMsgExpires))
	}
	if r.InetDiagMsgRqueue != 0 {
		b = binary.AppendUvarint(append(b, 176, 63), uint64(r.InetDiagMsgRqueue))
	}
	if r.InetDiagMsgWqueue != 0 {
		b = binary.AppendUvarint(append(b, 184, 63), uint64(r.InetDiagMsgWqueue))
	}
	if r.InetDiagMsgUid != 0 {
		b = binary.AppendUvarint(append(b, 192, 63), uint64(r.InetDiagMsgUid))
	}
	if r.InetDiagMsgInode != 0 {
		b = binary.AppendUvarint(append(b, 200, 63), uint64(r.InetDiagMsgInode))
	}
	if r.MemInfoRmem != 0 {
		b = binary.AppendUvarint(append(b, 232, 68), uint64(r.MemInfoRmem))
	}
	if r.MemInfoWmem != 0 {
		b = binary.AppendUvarint(append(b, 240, 68), uint64(r.MemInfoWmem))
	}
	if r.MemInfoFmem != 0 {
		b = binary.AppendUvarint(append(b, 248, 68), uint64(r.MemInfoFmem))
	}
	if r.MemInfoTmem != 0 {
		b = binary.AppendUvarint(append(b, 128, 69), uint64(r.MemInfoTmem))
	}
	if r.TcpInfoState != 0 {
		b = binary.AppendUvarint(append(b, 136, 75), uint64(r.TcpInfoState))
	}
	if r.TcpInfoCaState != 0 {
		b = binary.AppendUvarint(append(b, 144, 75), uint64(r.TcpInfoCaState))
	}
	if r.TcpInfoRetransmits != 0 {
		b = binary.AppendUvarint(append(b, 152, 75), uint64(r.TcpInfoRetransmits))
	}
	if r.TcpInfoProbes != 0 {
		b = binary.AppendUvarint(append(b, 160, 75), uint64(r.TcpInfoProbes))
	}
	if r.TcpInfoBackoff != 0 {
		b = binary.AppendUvarint(append(b, 168, 75), uint64(r.TcpInfoBackoff))
	}
	if r.TcpInfoOptions != 0 {
		b = binary.AppendUvarint(append(b, 176, 75), uint64(r.TcpInfoOptions))
	}
	if r.TcpInfoSendScale != 0 {
		b = binary.AppendUvarint(append(b, 184, 75), uint64(r.TcpInfoSendScale))
	}
	if r.TcpInfoRcvScale != 0 {
		b = binary.AppendUvarint(append(b, 192, 75), uint64(r.TcpInfoRcvScale))
	}
	if r.TcpInfoDeliveryRateAppLimited != 0 {
		b = binary.AppendUvarint(append(b, 200, 75), uint64(r.TcpInfoDeliveryRateAppLimited))
	}
	if r.TcpInfoFastOpenClientFailed != 0 {
		b = binary.AppendUvarint(append(b, 208, 75), uint64(r.TcpInfoFastOpenClientFailed))
	}
	if r.TcpInfoRto != 0 {
		b = binary.AppendUvarint(append(b, 248, 75), uint64(r.TcpInfoRto))
	}
	if r.TcpInfoAto != 0 {
		b = binary.AppendUvarint(append(b, 128, 76), uint64(r.TcpInfoAto))
	}
	if r.TcpInfoSndMss != 0 {
		b = binary.AppendUvarint(append(b, 136, 76), uint64(r.TcpInfoSndMss))
	}
	if r.TcpInfoRcvMss != 0 {
		b = binary.AppendUvarint(append(b, 144, 76), uint64(r.TcpInfoRcvMss))
	}
	if r.TcpInfoUnacked != 0 {
		b = binary.AppendUvarint(append(b, 152, 76), uint64(r.TcpInfoUnacked))
	}
	if r.TcpInfoSacked != 0 {
		b = binary.AppendUvarint(append(b, 160, 76), uint64(r.TcpInfoSacked))
	}
	if r.TcpInfoLost != 0 {
		b = binary.AppendUvarint(append(b, 168, 76), uint64(r.TcpInfoLost))
	}
	if r.TcpInfoRetrans != 0 {
		b = binary.AppendUvarint(append(b, 176, 76), uint64(r.TcpInfoRetrans))
	}
	if r.TcpInfoFackets != 0 {
		b = binary.AppendUvarint(append(b, 184, 76), uint64(r.TcpInfoFackets))
	}
	if r.TcpInfoLastDataSent != 0 {
		b = binary.AppendUvarint(append(b, 192, 76), uint64(r.TcpInfoLastDataSent))
	}
	if r.TcpInfoLastAckSent != 0 {
		b = binary.AppendUvarint(append(b, 200, 76), uint64(r.TcpInfoLastAckSent))
	}
	if r.TcpInfoLastDataRecv != 0 {
		b = binary.AppendUvarint(append(b, 208, 76), uint64(r.TcpInfoLastDataRecv))
	}
	if r.TcpInfoLastAckRecv != 0 {
		b = binary.AppendUvarint(append(b, 216, 76), uint64(r.TcpInfoLastAckRecv))
	}
	if r.TcpInfoPmtu != 0 {
		b = binary.AppendUvarint(append(b, 224, 76), uint64(r.TcpInfoPmtu))
	}
	if r.TcpInfoRcvSsthresh != 0 {
		b = binary.AppendUvarint(append(b, 232, 76), uint64(r.TcpInfoRcvSsthresh))
	}
	if r.TcpInfoRtt != 0 {
		b = binary.AppendUvarint(append(b, 240, 76), uint64(r.TcpInfoRtt))
	}
	if r.TcpInfoRttVar != 0 {
		b = binary.AppendUvarint(append(b, 248, 76), uint64(r.TcpInfoRttVar))
	}
	if r.TcpInfoSndSsthresh != 0 {
		b = binary.AppendUvarint(append(b, 128, 77), uint64(r.TcpInfoSndSsthresh))
	}
	if r.TcpInfoSndCwnd != 0 {
		b = binary.AppendUvarint(append(b, 136, 77), uint64(r.TcpInfoSndCwnd))
	}
	if r.TcpInfoAdvMss != 0 {
		b = binary.AppendUvarint(append(b, 144, 77), uint64(r.TcpInfoAdvMss))
	}
	if r.TcpInfoReordering != 0 {
		b = binary.AppendUvarint(append(b, 152, 77), uint64(r.TcpInfoReordering))
	}
	if r.TcpInfoRcvRtt != 0 {
		b = binary.AppendUvarint(append(b, 160, 77), uint64(r.TcpInfoRcvRtt))
	}
	if r.TcpInfoRcvSpace != 0 {
		b = binary.AppendUvarint(append(b, 168, 77), uint64(r.TcpInfoRcvSpace))
	}
	if r.TcpInfoTotalRetrans != 0 {
		b = binary.AppendUvarint(append(b, 176, 77), uint64(r.TcpInfoTotalRetrans))
	}
	if r.TcpInfoPacingRate != 0 {
		b = binary.AppendUvarint(append(b, 184, 77), uint64(r.TcpInfoPacingRate))
	}
	if r.TcpInfoMaxPacingRate != 0 {
		b = binary.AppendUvarint(append(b, 192, 77), uint64(r.TcpInfoMaxPacingRate))
	}
	if r.TcpInfoBytesAcked != 0 {
		b = binary.AppendUvarint(append(b, 200, 77), uint64(r.TcpInfoBytesAcked))
	}
	if r.TcpInfoBytesReceived != 0 {
		b = binary.AppendUvarint(append(b, 208, 77), uint64(r.TcpInfoBytesReceived))
	}
	if r.TcpInfoSegsOut != 0 {
		b = binary.AppendUvarint(append(b, 216, 77), uint64(r.TcpInfoSegsOut))
	}
	if r.TcpInfoSegsIn != 0 {
		b = binary.AppendUvarint(append(b, 224, 77), uint64(r.TcpInfoSegsIn))
	}
	if r.TcpInfoNotSentBytes != 0 {
		b = binary.AppendUvarint(append(b, 232, 77), uint64(r.TcpInfoNotSentBytes))
	}
	if r.TcpInfoMinRtt != 0 {
		b = binary.AppendUvarint(append(b, 240, 77), uint64(r.TcpInfoMinRtt))
	}
	if r.TcpInfoDataSegsIn != 0 {
		b = binary.AppendUvarint(append(b, 248, 77), uint64(r.TcpInfoDataSegsIn))
	}
	if r.TcpInfoDataSegsOut != 0 {
		b = binary.AppendUvarint(append(b, 128, 78), uint64(r.TcpInfoDataSegsOut))
	}
	if r.TcpInfoDeliveryRate != 0 {
		b = binary.AppendUvarint(append(b, 136, 78), uint64(r.TcpInfoDeliveryRate))
	}
	if r.TcpInfoBusyTime != 0 {
		b = binary.AppendUvarint(append(b, 144, 78), uint64(r.TcpInfoBusyTime))
	}
	if r.TcpInfoRwndLimited != 0 {
		b = binary.AppendUvarint(append(b, 152, 78), uint64(r.TcpInfoRwndLimited))
	}
	if r.TcpInfoSndbufLimited != 0 {
		b = binary.AppendUvarint(append(b, 160, 78), uint64(r.TcpInfoSndbufLimited))
	}
	if r.TcpInfoDelivered != 0 {
		b = binary.AppendUvarint(append(b, 168, 78), uint64(r.TcpInfoDelivered))
	}
	if r.TcpInfoDeliveredCe != 0 {
		b = binary.AppendUvarint(append(b, 176, 78), uint64(r.TcpInfoDeliveredCe))
	}
	if r.TcpInfoBytesSent != 0 {
		b = binary.AppendUvarint(append(b, 184, 78), uint64(r.TcpInfoBytesSent))
	}
	if r.TcpInfoBytesRetrans != 0 {
		b = binary.AppendUvarint(append(b, 192, 78), uint64(r.TcpInfoBytesRetrans))
	}
	if r.TcpInfoDsackDups != 0 {
		b = binary.AppendUvarint(append(b, 200, 78), uint64(r.TcpInfoDsackDups))
	}
	if r.TcpInfoReordSeen != 0 {
		b = binary.AppendUvarint(append(b, 208, 78), uint64(r.TcpInfoReordSeen))
	}
	if r.TcpInfoRcvOoopack != 0 {
		b = binary.AppendUvarint(append(b, 216, 78), uint64(r.TcpInfoRcvOoopack))
	}
	if r.TcpInfoSndWnd != 0 {
		b = binary.AppendUvarint(append(b, 224, 78), uint64(r.TcpInfoSndWnd))
	}
	if r.TcpInfoRcvWnd != 0 {
		b = binary.AppendUvarint(append(b, 232, 78), uint64(r.TcpInfoRcvWnd))
	}
	if r.TcpInfoRehash != 0 {
		b = binary.AppendUvarint(append(b, 240, 78), uint64(r.TcpInfoRehash))
	}
	if r.TcpInfoTotalRto != 0 {
		b = binary.AppendUvarint(append(b, 248, 78), uint64(r.TcpInfoTotalRto))
	}
	if r.TcpInfoTotalRtoRecoveries != 0 {
		b = binary.AppendUvarint(append(b, 128, 79), uint64(r.TcpInfoTotalRtoRecoveries))
	}
	if r.TcpInfoTotalRtoTime != 0 {
		b = binary.AppendUvarint(append(b, 136, 79), uint64(r.TcpInfoTotalRtoTime))
	}
	if len(r.CongestionAlgorithmString) > 0 {
		b = append(binary.AppendUvarint(append(b, 162, 81), uint64(len(r.CongestionAlgorithmString))), r.CongestionAlgorithmString...)
	}
	if r.CongestionAlgorithmEnum != 0 {
		b = binary.AppendUvarint(append(b, 168, 81), uint64(r.CongestionAlgorithmEnum))
	}
	if r.TypeOfService != 0 {
		b = binary.AppendUvarint(append(b, 200, 87), uint64(r.TypeOfService))
	}
	if r.TrafficClass != 0 {
		b = binary.AppendUvarint(append(b, 208, 87), uint64(r.TrafficClass))
	}
	if r.SkMemInfoRmemAlloc != 0 {
		b = binary.AppendUvarint(append(b, 232, 93), uint64(r.SkMemInfoRmemAlloc))
	}
	if r.SkMemInfoRcvBuf != 0 {
		b = binary.AppendUvarint(append(b, 240, 93), uint64(r.SkMemInfoRcvBuf))
	}
	if r.SkMemInfoWmemAlloc != 0 {
		b = binary.AppendUvarint(append(b, 248, 93), uint64(r.SkMemInfoWmemAlloc))
	}
	if r.SkMemInfoSndBuf != 0 {
		b = binary.AppendUvarint(append(b, 128, 94), uint64(r.SkMemInfoSndBuf))
	}
	if r.SkMemInfoFwdAlloc != 0 {
		b = binary.AppendUvarint(append(b, 136, 94), uint64(r.SkMemInfoFwdAlloc))
	}
	if r.SkMemInfoWmemQueued != 0 {
		b = binary.AppendUvarint(append(b, 144, 94), uint64(r.SkMemInfoWmemQueued))
	}
	if r.SkMemInfoOptmem != 0 {
		b = binary.AppendUvarint(append(b, 152, 94), uint64(r.SkMemInfoOptmem))
	}
	if r.SkMemInfoBacklog != 0 {
		b = binary.AppendUvarint(append(b, 160, 94), uint64(r.SkMemInfoBacklog))
	}
	if r.SkMemInfoDrops != 0 {
		b = binary.AppendUvarint(append(b, 168, 94), uint64(r.SkMemInfoDrops))
	}
	if r.ShutdownState != 0 {
		b = binary.AppendUvarint(append(b, 128, 100), uint64(r.ShutdownState))
	}
	if r.VegasInfoEnabled != 0 {
		b = binary.AppendUvarint(append(b, 168, 106), uint64(r.VegasInfoEnabled))
	}
	if r.VegasInfoRttCnt != 0 {
		b = binary.AppendUvarint(append(b, 176, 106), uint64(r.VegasInfoRttCnt))
	}
	if r.VegasInfoRtt != 0 {
		b = binary.AppendUvarint(append(b, 184, 106), uint64(r.VegasInfoRtt))
	}
	if r.VegasInfoMinRtt != 0 {
		b = binary.AppendUvarint(append(b, 192, 106), uint64(r.VegasInfoMinRtt))
	}
	if r.DctcpInfoEnabled != 0 {
		b = binary.AppendUvarint(append(b, 200, 112), uint64(r.DctcpInfoEnabled))
	}
	if r.DctcpInfoCeState != 0 {
		b = binary.AppendUvarint(append(b, 208, 112), uint64(r.DctcpInfoCeState))
	}
	if r.DctcpInfoAlpha != 0 {
		b = binary.AppendUvarint(append(b, 216, 112), uint64(r.DctcpInfoAlpha))
	}
	if r.DctcpInfoAbEcn != 0 {
		b = binary.AppendUvarint(append(b, 224, 112), uint64(r.DctcpInfoAbEcn))
	}
	if r.DctcpInfoAbTot != 0 {
		b = binary.AppendUvarint(append(b, 232, 112), uint64(r.DctcpInfoAbTot))
	}
	if r.BbrInfoBwLo != 0 {
		b = binary.AppendUvarint(append(b, 232, 118), uint64(r.BbrInfoBwLo))
	}
	if r.BbrInfoBwHi != 0 {
		b = binary.AppendUvarint(append(b, 240, 118), uint64(r.BbrInfoBwHi))
	}
	if r.BbrInfoMinRtt != 0 {
		b = binary.AppendUvarint(append(b, 248, 118), uint64(r.BbrInfoMinRtt))
	}
	if r.BbrInfoPacingGain != 0 {
		b = binary.AppendUvarint(append(b, 128, 119), uint64(r.BbrInfoPacingGain))
	}
	if r.BbrInfoCwndGain != 0 {
		b = binary.AppendUvarint(append(b, 136, 119), uint64(r.BbrInfoCwndGain))
	}
	if r.ClassId != 0 {
		b = binary.AppendUvarint(append(b, 136, 125), uint64(r.ClassId))
	}
	if r.SockOpt != 0 {
		b = binary.AppendUvarint(append(b, 144, 125), uint64(r.SockOpt))
	}
	if r.CGroup != 0 {
		b = binary.AppendUvarint(append(b, 184, 131, 1), uint64(r.CGroup))
	}
	return b
}
