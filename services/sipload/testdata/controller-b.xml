<?xml version="1.0"?>
<scenario name="Pass the offer on">
  <recvCmd>
    <action><ereg regexp="m=audio [0-9]+ RTP/AVP 0" assign_to="offer"/></action>
  </recvCmd>
  <send retrans="500"><![CDATA[
    INVITE sip:[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    From: <sip:ann@[local_ip]>;tag=[call_number]
    To: <sip:ann@[remote_ip]>
    Call-ID: [call_id]
    CSeq: 1 INVITE
    Contact: <sip:ann@[local_ip]:[local_port]>
    Content-Type: application/sdp
    Content-Length: [len]

    v=0
    [$offer]
  ]]></send>
  <recv response="180" optional="true"/>
  <recv response="200"/>
  <send><![CDATA[
    ACK sip:[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    From: <sip:ann@[local_ip]>;tag=[call_number]
    To: <sip:ann@[remote_ip]>[peer_tag_param]
    Call-ID: [call_id]
    CSeq: 1 ACK
    Contact: <sip:ann@[local_ip]:[local_port]>
    Content-Length: 0
  ]]></send>
  <send retrans="500"><![CDATA[
    BYE sip:[remote_ip]:[remote_port] SIP/2.0
    Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
    From: <sip:ann@[local_ip]>;tag=[call_number]
    To: <sip:ann@[remote_ip]>[peer_tag_param]
    Call-ID: [call_id]
    CSeq: 2 BYE
    Contact: <sip:ann@[local_ip]:[local_port]>
    Content-Length: 0
  ]]></send>
  <recv response="200"/>
  <sendCmd><![CDATA[
    Call-ID: [call_id]
  ]]></sendCmd>
  <!-- SIPp stops as soon as its twin has gone, so the twin must end first. -->
  <pause milliseconds="60000"/>
</scenario>
